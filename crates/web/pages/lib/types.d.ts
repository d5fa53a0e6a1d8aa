// What the server sends. docs/web-api.md describes the routes, and session.d.ts has the types of threads and runs.

export interface State {
  version: string;
  identity: { name: string; source: "flag" | "environment" | "saved" | "kennel" | "default" };
  owner: boolean;
  lan: boolean;
  home: string;
  cwd: string;
  workspace: string;
  needs_setup: boolean;
  defaults: {
    model: string | null;
    runner: string | null;
    mode: string | null;
    check: string | null;
    project_check: string | null;
    allow_test_changes: boolean;
  };
}

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
  binary: boolean;
  diff: string;
  cut: boolean;
}

export interface Setting {
  key: string;
  group: string;
  control: "choice" | "switch" | "secret" | "number" | "text";
  choices: string[] | null;
  value: string;
  default: string;
  source: "flag" | "environment" | "file" | "default";
  variable: string;
  help: string;
  error: string | null;
}

export interface Offer {
  reachable: boolean;
  seconds: number;
  ring: string;
  app_address: string;
  browser_address: string;
  browser_qr: string[];
}

export interface Device {
  id: string;
  name: string;
  address: string;
  paired_ms: number;
  expires_ms: number;
}
