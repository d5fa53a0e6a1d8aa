// What the service worker can ask of a frame. All of it runs in the extension's own world, which the
// page's scripts cannot reach.

export { announce, link } from "./children.js";
export { isFinalLink } from "./consequence.js";
export { attach, focus, isExpanded, isUploadField, pick, planPick } from "./forms.js";
export { aim, find, isHovered, through } from "./locate.js";
export { fields, links, outline, words } from "./outline.js";
export { point, show } from "./pill.js";
export { showsChoice, textIn, typingIn } from "./read-back.js";
export { scroll, viewport } from "./scroll.js";
export { cover, hasSecretField, secrets, uncover } from "./secrets.js";
export { fakeClick, fakeDrag, fakeHover, fakeKey, fakePaste, fakeText } from "./synthetic.js";
export { changes, goThroughHistory, hold, letGo } from "./watch.js";
