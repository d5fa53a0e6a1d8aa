export type Action = { nonce: string; tool: string; args: unknown; target: string; reason: string };

export type Item = {
  id: string;
  kind: string;
  parent: string | null;
  goal: string;
  state: string;
  reason: string;
  session: string | null;
  updated_ms: number;
  wake_ms: number | null;
  controls: string[];
  pending: Action | null;
};

export type Uncertain = {
  session: string;
  call_id: string;
  tool: string;
  args: unknown;
  item: string | null;
};

export type Automation = {
  id: string;
  enabled: boolean;
  trigger: string;
  next_ms: number | null;
  fault: string | null;
  note: string;
  runs: Item[];
};

export type Health = {
  workers: { worker: string; state: string; detail: string }[];
  notifications: { dead: number };
  queued: number;
  waiting: number;
};

export type Activity = {
  inbox: Item[];
  recovery: Uncertain[];
  missions: Item[];
  specialists: Item[];
  jobs: Item[];
  automations: Automation[];
  health: Health;
};
