import { byId, tellWorker } from "./dom.js";

/** The window appears unannounced, and a click that was on its way elsewhere must not be taken for a yes. */
const PAUSE_MS = 600;

const id = location.hash.slice(1);
const question = (await tellWorker({ type: "status" })).questions.find((each) => each.id === id);
if (!question) {
  window.close();
}
byId("host", HTMLElement).textContent = question?.host ?? "";
byId("why", HTMLElement).textContent = question?.why ?? "";
byId("address", HTMLElement).textContent = question?.url ?? "";
for (const button of document.querySelectorAll("button")) {
  button.onclick = () => tellWorker({ type: "answer", id, answer: button.value });
  setTimeout(() => button.removeAttribute("disabled"), PAUSE_MS);
}
