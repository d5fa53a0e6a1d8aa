use collie_i18n::Language;
use collie_protocol::Cause;
use collie_verdict::{Ending, Reason};
use strum::VariantNames;

use crate::world::{Check, World};

#[test]
fn every_cause_is_worded_in_every_language_and_names_no_flag() {
    for cause in Cause::VARIANTS.iter().map(|name| name.parse::<Cause>().unwrap()) {
        let reason = Reason { ending: Some(Ending::Exit(1)), ..Reason::new(cause) };
        let texts = Language::ALL.map(|language| reason.word(language));
        for text in &texts {
            assert!(!["cause-", "{", "--"].iter().any(|raw| text.contains(raw)), "{cause}: {text}");
        }
        assert!(texts[0] != texts[1] && texts[0] != texts[2], "{cause} is not translated");
    }
}

#[test]
fn a_reason_names_what_it_rests_on_and_a_model_is_not_given_the_users_advice() {
    let reason = World::from(Check::new("-a, -b, -c, -d, -old", "+a, +b, +c, +d, -old")).decide().reason;
    assert_eq!(
        reason.word(Language::English),
        "4 tests failed without the change and pass with it: a, b, c and 1 more. \
         Failing before the change, and still: old."
    );
    let reason = World::from(Check::new("+a", "hangs")).decide().reason;
    assert_eq!(reason.finding(Language::English), "`test` timed out.");
    assert!(reason.word(Language::English).contains("CHECK_TIMEOUT"));
}
