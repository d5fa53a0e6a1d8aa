// Which sites need the user's word. Every comparison is of a parsed host, label by label.

const KNOWN = `
  adyen.com alipay.com ally.com americanexpress.com barclays.co.uk binance.com bitstamp.net
  blockchain.com bnpparibas.com boc.cn bybit.com capitalone.com cash.app ccb.com chase.com citi.com
  cmbchina.com coinbase.com crypto.com discover.com etoro.com etrade.com fidelity.com hsbc.co.uk hsbc.com
  ibkr.com icbc.com.cn ing.com klarna.com kraken.com kucoin.com ledger.com metamask.io monzo.com n26.com
  natwest.com okx.com paypal.com payoneer.com phantom.com plaid.com pnc.com rbc.com revolut.com
  robinhood.com santander.com schwab.com sparkasse.de squareup.com stripe.com td.com tenpay.com
  trezor.io ubs.com vanguard.com venmo.com webull.com wellsfargo.com wise.com zelle.com`
  .trim()
  .split(/\s+/);

const TELLING_WORD =
  /bank|banco|banque|brokerage|brokers|creditunion|wallet|(^|[.-])(pay|payments?|checkout)[.-]/;
const PRIVATE_ADDRESS =
  /^(10|192\.168|169\.254|172\.(1[6-9]|2\d|3[01]))(\.\d+)+$|^\[(f[cd]|fe[89ab]|::ffff:)|\.(internal|local|lan)$/;

/** @param {URL} url */
export function hostOf(url) {
  return url.hostname.replace(/\.$/, "");
}

/**
 * Whether `host` is one of `domains`, or lies under one.
 * @param {string[]} domains
 * @param {string} host
 */
export function covers(domains, host) {
  return domains.some((domain) => host === domain || host.endsWith(`.${domain}`));
}

/** @param {string} host */
export function holdsMoney(host) {
  return covers(KNOWN, host) || TELLING_WORD.test(host);
}

/** @param {string} host */
export function isPrivate(host) {
  return PRIVATE_ADDRESS.test(host);
}

/** @param {string} host */
export function isLoopback(host) {
  return /^(127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$|(^|\.)localhost$/.test(host);
}

/**
 * Reads a list as people type one: domains, `*.` patterns or whole addresses, apart in any way.
 * @param {string} text
 * @returns {{domains: string[], unreadable: string[]}}
 */
export function parseDomains(text) {
  const domains = new Set();
  const unreadable = [];
  for (const word of text.split(/[\s,;，、]+/).filter(Boolean)) {
    const address = `https://${word.replace(/^[a-z]+:\/\//i, "").replace(/^\*?\./, "")}`;
    const host = URL.canParse(address) ? hostOf(new URL(address)).replace(/^www\./, "") : "";
    if (/^[\w.:[\]-]+$/.test(host)) {
      domains.add(host);
    } else {
      unreadable.push(word);
    }
  }
  return { domains: [...domains], unreadable };
}
