// What the server sends. docs/web-api.md describes the routes.

export type Verdict =
  "failed" | "unchanged" | "tests_changed" | "suspect" | "verified" | "unbroken" | "unproven";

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

export interface ThreadInfo {
  id: string;
  workspace: string;
  title: string;
  updated_ms: number;
  verdict: Verdict | null;
  runner: string;
}

export interface RunSummary {
  run: string;
  session: string | null;
  workspace: string;
  started_ms: number;
  asking: boolean;
  review: boolean;
}

export interface CheckRun {
  exit: number;
  passed: boolean;
  timed_out: boolean;
  tree: string;
  wall_ms: number;
  tests: { passed: number; failed: number; skipped: number; unloadable: number; failing: string[] } | null;
}

export interface Receipt {
  verdict: Verdict;
  cause: string | null;
  reason: string;
  check: { command: string; source: string; before: CheckRun | null; after: CheckRun | null } | null;
  allow_test_changes: boolean;
  allow_suspect: boolean;
  stop: string;
  error: string;
  changed: string[];
  session: string;
  model: string;
  runner: string;
  billing: string;
  sandbox: string;
  cost_usd: number | null;
  input_tokens: number;
  output_tokens: number;
  cache_read: number;
  cache_creation: number;
  total_tokens: number;
  usage_estimated: boolean;
  turns: number;
  tool_calls: number;
  wall_ms: number;
}

export interface Prompt {
  text: string;
  attachments: string[];
}

export interface Question {
  id: string;
  session: string;
  name: string;
  target: string | null;
  reason: string;
  preview?: string;
  action?: string;
  unconfined?: boolean;
}

export type Args = Record<string, unknown>;

export type RunEvent = { seq?: number } & (
  | { type: "start"; prompt?: Prompt }
  | { type: "token" | "thinking"; text: string; whole?: boolean }
  | { type: "steer" | "told" | "steer_queued" | "notice"; text: string }
  | { type: "tool_start"; id: string; name: string; args: Args }
  | { type: "progress"; id: string; text: string }
  | { type: "tool"; id: string; name: string; args: Args; ok: boolean; output: string; wall_ms?: number }
  | { type: "edit"; path: string; diff: string }
  | { type: "gate"; name: string; decision: string; target?: string; reason?: string; outcome?: string }
  | { type: "repro_start"; cmd: string; source: string; on: string }
  | ({ type: "repro"; cmd: string; source: string; on: string } & CheckRun)
  | { type: "retry"; attempt: number; max: number; error: string }
  | ({ type: "permission" } & Question)
  | { type: "permission_closed" | "usage" | "summarised" | "ping" }
  | ({ type: "receipt" } & Receipt)
  | ({ type: "done"; unsent: string[] } & Receipt)
);

export interface Checkpoint {
  id: number;
  undone: boolean;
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
