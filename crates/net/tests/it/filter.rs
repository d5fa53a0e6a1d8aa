use collie_net::{AddressFilter, FetchError};
use collie_testkit::{ModelServer, Step};

const OPEN: AddressFilter = AddressFilter { allow_private: true };

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelt() {
    let server = ModelServer::start([]);
    for host in ["127.0.0.1", "localhost", "127.1", "0x7f000001", "2130706433", "[::ffff:127.0.0.1]"] {
        let url = format!("http://{host}:{}/", server.address().port());
        assert!(
            matches!(
                AddressFilter::default().get(&url, 100, &|_| true).await,
                Err(FetchError::Private { .. })
            ),
            "{host}"
        );
    }
    assert_eq!(server.connections(), 0);
}

#[tokio::test]
async fn other_schemes_and_credentials_are_refused_on_every_hop() {
    let target = ModelServer::start([]);
    let address = target.address();
    for url in
        [format!("ftp://{address}/"), format!("http://user@{address}/"), format!("http://:word@{address}/")]
    {
        let redirector = ModelServer::start([Step::http(302, "").header("location", &url)]);
        for start in [url, redirector.url()] {
            assert!(matches!(OPEN.get(&start, 100, &|_| true).await, Err(FetchError::BadUrl(_))), "{start}");
        }
    }
    assert_eq!(target.connections(), 0);
}

#[tokio::test]
async fn a_page_is_followed_through_redirects_with_its_status_and_type() {
    let page = Step::http(404, "gone").header("content-type", "text/plain; charset=gbk");
    let server = ModelServer::start([Step::http(301, "").header("location", "/next?a=1"), page]);
    let start = server.url().replace("127.0.0.1", "localhost");
    let page = OPEN.get(&start, 4, &|_| true).await.unwrap();
    assert_eq!((page.url, page.status), (format!("{start}/next?a=1"), 404));
    assert_eq!(
        (page.content_type.as_str(), page.body, page.truncated),
        ("text/plain; charset=gbk", b"gone".into(), false)
    );
}

#[tokio::test]
async fn an_endless_page_is_cut_at_the_limit() {
    let server = ModelServer::start([Step::raw("0123456789").then_stall()]);
    let page = OPEN.get(&server.url(), 4, &|_| true).await.unwrap();
    assert_eq!((page.body, page.truncated), (b"0123".into(), true));
}

#[tokio::test]
async fn a_redirect_loop_ends() {
    let server = ModelServer::answering(|_| Step::http(302, "").header("location", "/"));
    assert_eq!(OPEN.get(&server.url(), 4, &|_| true).await, Err(FetchError::TooManyRedirects));
}
