/**
 * Puts a file in an upload field. The debugger also runs this, from its source, so it can use nothing outside itself.
 * @this {HTMLInputElement}
 * @param {{name: string, type: string, base64: string}} file
 */
export function giveFile(file) {
  const { name, type, base64 } = file;
  const transfer = new DataTransfer();
  const text = atob(base64);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  transfer.items.add(new File([bytes], name, { type }));
  this.files = transfer.files;
  this.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  this.dispatchEvent(new Event("change", { bubbles: true }));
}
