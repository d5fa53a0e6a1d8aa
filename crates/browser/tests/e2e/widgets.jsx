// A page of stock widgets, as many apps are built: MUI, a virtualised list, Quill and CodeMirror.

import { Button, Dialog, DialogActions, DialogTitle, FormControl, IconButton, InputLabel, MenuItem, Select, Snackbar, SvgIcon, TextField } from "@mui/material";
import { DatePicker, LocalizationProvider } from "@mui/x-date-pickers";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { basicSetup, EditorView } from "codemirror";
import Quill from "quill";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { List } from "react-window";

const send = (what) => fetch("/saved", { method: "POST", body: what });

function Row({ index, style }) {
  return (
    <div style={style}>
      <a href={`#order-${index}`}>Auftrag {index}</a>
    </div>
  );
}

function Page() {
  const [size, setSize] = useState("Klein");
  const [isOpen, setOpen] = useState(false);
  const [toast, setToast] = useState(false);
  const [code, setCode] = useState("");
  if (location.search === "?crash") {
    throw new Error("the list is undefined");
  }
  const confirm = async () => {
    await send("confirmed");
    setOpen(false);
    setToast(true);
  };
  return (
    <>
      <FormControl>
        <InputLabel id="size">Größe</InputLabel>
        <Select labelId="size" value={size} onChange={(event) => setSize(event.target.value)}>
          <MenuItem value="Klein">Klein</MenuItem>
          <MenuItem value="Groß">Groß</MenuItem>
        </Select>
      </FormControl>
      <TextField label="Nummer" value={code} onChange={(event) => setCode(event.target.value.replace(/\D/g, ""))} />
      <Button aria-haspopup="dialog" onClick={() => setOpen(true)}>
        Abschließen
      </Button>
      <Button onClick={() => send("sent")}>Abschicken</Button>
      <Button onClick={() => fetch("/missing")}>Laden</Button>
      <ul>
        <li>
          Rechnung 17
          <IconButton onClick={() => send("deleted")}>
            <SvgIcon data-testid="DeleteIcon">
              <path d="M6 19h12V7H6z" />
            </SvgIcon>
          </IconButton>
        </li>
      </ul>
      <List rowComponent={Row} rowCount={2000} rowHeight={30} rowProps={{}} style={{ height: 240 }} />
      <Dialog open={isOpen}>
        <DialogTitle>Wirklich abschließen?</DialogTitle>
        <DialogActions>
          <Button onClick={confirm}>Ja</Button>
        </DialogActions>
      </Dialog>
      <Snackbar open={toast} message="Erledigt" />
    </>
  );
}

const isLong = location.search === "?long";
const deadline = (
  <LocalizationProvider dateAdapter={AdapterDayjs}>
    <DatePicker label="Frist" />
  </LocalizationProvider>
);
createRoot(document.querySelector("#page")).render(isLong ? deadline : <Page />);
if (location.search !== "?crash") {
  new Quill("#letter", { placeholder: "Brief" });
  const rows = Array.from({ length: 2000 }, (_, row) => `row ${row}`);
  const doc = isLong ? rows.join("\n") : "def area(side):\n    return side * side";
  const label = EditorView.contentAttributes.of({ "aria-label": "Code" });
  new EditorView({ doc, extensions: [basicSetup, label], parent: document.querySelector("#code") });
}
