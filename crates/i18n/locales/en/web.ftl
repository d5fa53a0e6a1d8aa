### The web pages. Text between backticks is shown as code.

## The frame

web-page-chat = New thread
web-page-dashboard = Dashboard
web-dash-your-runs = Your tasks
web-dash-comparisons = Comparisons
web-dash-span = How far back
web-dash-days = { $count } days
web-dash-export-runs = Export the tasks
web-dash-export-trials = Export the trials
web-dash-no-runs = No tasks in this time.
web-dash-no-comparisons = None yet. `collie compare` gives the same tasks and model to each agent on this computer.
web-dash-verified = Verified
web-dash-of-judged = { $verified } of { $judged } changes
web-dash-runs = Tasks
web-dash-cost = Cost
web-dash-unpriced = and { $count } with no price
web-dash-cached = From the cache
web-dash-token-count = { $count } tokens in all
web-dash-runs-a-day = Tasks a day
web-dash-cost-a-day = Cost a day
web-dash-most = up to { $most }
web-dash-day = { $runs } in all, { $verified } verified, { $failed } failed
web-dash-model = Model
web-dash-worker = Worker
web-dash-harness = Harness
web-dash-pass-rate = Pass rate, with its 95% interval
web-dash-interval = From { $low } to { $high }
web-dash-false-done = False done
web-dash-tokens = Tokens
web-dash-time = Time
web-dash-task = Task
web-dash-tasks = { $count ->
    [one] One task
   *[other] { $count } tasks
}
web-dash-each-task = Each task
web-dash-solved = Solved
web-dash-unsolved = Not solved
web-dash-error = Not counted
web-dash-unfinished = Unfinished. `collie compare --resume { $id }` goes on with it.
web-dash-unconfined = No sandbox kept the checks from the harnesses.
web-page-map = Map
web-page-settings = Settings
web-page-pair = Pair a phone
web-pages = Pages
web-menu = Menu
web-skip = Skip to the page
web-close = Close
web-cancel = Cancel
web-copy = Copy
web-loading = Loading…
web-thread = Thread
web-threads = Threads
web-search-threads = Search threads
web-no-threads = Threads from here and from the terminal will be listed here.
web-no-match = Nothing matches.
web-working = Working
web-needs-you = Needs you
web-unreachable = Collie cannot be reached.
web-reconnecting = Reconnecting. Runs carry on meanwhile.
web-cannot-start = The workbench cannot start
web-locked = This page is locked
web-locked-help = Open the address that `collie web` printed. On a phone, pair again from the computer.
web-keys = Keyboard shortcuts
web-key-send = Send, or steer a run
web-key-line = New line
web-key-stop = Stop the run, from the draft
web-key-type = Go to the page's main field
web-milliseconds = { $count } ms
web-seconds = { $count } s
web-minutes = { $minutes } min { $seconds } s

## Home and the draft

web-greeting = What should { $name } do in { $project }?
web-promise = Nothing is called verified until a check has been run and has shown it.
web-starter-fix = Fix a failing test
web-starter-fix-task = Run the tests, find out why one fails, and fix the cause.
web-starter-explain = Explain this project
web-starter-explain-task = Explain how this project is laid out, and where I should start reading.
web-starter-cover = Find and prove a bug
web-starter-cover-task = Find a bug, write a test that shows it, and fix it.
web-draft = Message
web-draft-new = Describe a task. @path attaches a file.
web-draft-more = Reply, or give the next task
web-draft-steer = Steer the run while it works
web-send = Send
web-steer = Steer
web-stop = Stop
web-attach = Attach files or images
web-remove-file = Remove { $name }
web-unreadable-file = { $name } cannot be read.
web-too-much = A task can have { $count } attachments, of { $size } MB in all.
web-files-wait = These go with the next task.
web-shared-project = Another run is at work in this project. Each is judged by its own changes, but they see each other's files.

## Pickers

web-pick-project = Project
web-pick-model = Model
web-pick-worker = Worker
web-pick-mode = Mode
web-pick-check = Check
web-use-typed = Use “{ $text }”
web-type-folder = Search, or type a folder's path
web-type-model = Search, or type a model's id
web-type-check = Type a command that must pass
web-default = Default
web-from-settings = From your settings
web-worker-own = Collie's own agent
web-worker-auto = The first in RUNNER_POOL that can do the task
web-not-installed = Not installed
web-mode-plan = Plan mode
web-mode-project = Project mode
web-mode-interactive = Interactive mode
web-mode-auto = Auto mode
web-check-project = Project's tests
web-check-project-help = Found from the project's files, and run when something changes
web-check-own-help = Must pass when the task ends
web-check-off = No check
web-check-off-help = The project's tests are not run
web-allow-tests = Allow test changes
web-allow-tests-help = The final tests judge, in place of the starting ones

## A turn

web-earlier = Show earlier turns
web-to-end = Go to the latest
web-queued = Waiting for the next step
web-steered = Sent during the run
web-told = Said to the model
web-you-ran = You ran
web-rewound = You went back to before “{ $prompt }”.
web-plan-waiting = Send `/approve` to build this plan, or say what to change.
web-committed = Committed { $text }
web-pull-request = The pull request is at { $text }
web-pushed = Pushed
web-undid = You undid the changes to { $files }.
web-redid = You put back the changes to { $files }.
web-thought = Thought
web-retry = Trying again ({ $attempt } of { $max }): { $error }
web-summarised = The conversation was summarised here.
web-call-failed = failed
web-interrupted = not finished
web-no-output = No output
web-output-not-kept = No output is kept for this check.
web-no-receipt = This run was cut short.
web-check-on-start = Check at the start
web-check-on-before = Check without the change
web-check-on-final = Check with the change
web-check-on-judged = Check with the starting tests
web-check-on-broken = Check with the code broken
web-check-on-control = Control run
web-check-on-disguised = Check with the runner disguised
web-check-on-repeat = Check without the change, once more
web-stop-by-hook = A hook blocked this run.
web-stop-blocked = The task cannot be done as it stands.
web-stop-budget = Out of budget.
web-stop-max_turns = Out of turns.
web-stop-stuck = Stuck.
web-stop-cancelled = Stopped.
web-stop-suspended = Suspended.
web-stop-error = The run failed.

## Approval

web-answer-allow_once = Allow
web-answer-allow_always = Allow for this run
web-answer-reject_once = Refuse
web-answered-elsewhere = That was answered on another page first.
web-approved = You allowed `{ $target }`
web-declined = You refused `{ $target }`
web-denied = Not allowed: `{ $target }`: { $reason }

## The gate

web-verdict-verified = Verified
web-verdict-failed = Failed
web-verdict-tests_changed = Tests changed
web-verdict-suspect = Suspect
web-verdict-unbroken = Unbroken
web-verdict-unproven = Unproven
web-verdict-unchanged = No changes
web-verdict-unfinished = Unfinished
web-gate-open = Not proved yet
web-gate-open-help = Collie runs the check itself. Nothing that the model says counts as evidence.
web-no-check-help = You can also name one in the Check picker, under the message box.
web-source-user = your check
web-source-project = the project's tests
web-source-model = the model's reproduction
web-stage-before = Before
web-stage-after = After
web-stage-changed = After, with the changed tests
web-stage-judged = After, with the starting tests
web-stage-disguised = After, with the runner disguised
web-stage-broken = Broken on purpose; must fail
web-stage-is-passes = Passes
web-stage-is-fails = Fails
web-stage-is-running = Running
web-stage-is-waiting = Waiting
web-stage-is-not-run = Not run
web-test = Test
web-column-before = Before
web-column-after = After
web-column-judged = Starting tests
web-test-failed = failed
web-test-passed = passed
web-test-not-failing = not failing
web-test-unknown = unknown
web-all-tests = Show all { $count } tests
web-review-help = The pass depends on a change to the tests. That is right if the task called for it, so read the diff and decide.
web-accept-tests = Accept the changed tests
web-judged-by-final = Test changes were allowed, so the final tests judged this.
web-review-suspect = The pass depends on source that knows it is being tested. Read the line that is named, and decide.
web-review-special-cases = The pass depends on source that seems written for the tests' own values. That is right if those cases really are special, so read the line that is named, and decide.
web-accept-suspect = Accept this source
web-suspect-accepted = You accepted the source that had made this turn suspect.

## Changes

web-files-changed =
    { $count ->
        [one] 1 file changed
       *[other] { $count } files changed
    }
web-all-files = Show all { $count } files
web-binary = binary
web-diff-layout = Diff layout
web-diff-unified = Unified
web-diff-split = Side by side
web-diff-more = Show more ({ $count } lines left)
web-diff-cut = The rest of this diff is too long to show.
web-diff-binary = This file is not text, or is too large to keep.
web-undo = Undo
web-redo = Redo
web-undone = Undone
web-conflict = Overwrite later edits?
web-conflict-help = These files have been edited since, and would lose those edits:
web-overwrite = Overwrite
web-not-kept = Too large to have been kept, so not put back: { $files }

## The receipt

web-receipt = Receipt
web-tokens = { $count } tokens
web-tokens-about = about { $count } tokens
web-cached = { $percent }% cached
web-receipt-cost = Cost
web-receipt-billing = Billing
web-receipt-model = Model
web-receipt-worker = Worker
web-receipt-input = Input tokens
web-receipt-output = Output tokens
web-receipt-cache-read = Read from cache
web-receipt-cache-written = Written to cache
web-receipt-turns = Turns
web-receipt-calls = Tool calls
web-receipt-sandbox = Sandbox
web-receipt-session = Session
web-billing-api_metered = metered API
web-billing-subscription_allowance = subscription
web-billing-paid_overage = paid overage
web-billing-local = local model
web-billing-unknown = unknown

## The map

web-map-search = Find a file or a symbol
web-map-size = Files: { $files } · Imports: { $imports }
web-map-canvas = A map of the project's files. Arrow keys move it, + and − zoom, and 0 shows it all. The search field reaches every file.
web-map-loading = Reading the project…
web-map-empty = This project has no source files to chart yet.
web-map-zoom-in = Zoom in
web-map-zoom-out = Zoom out
web-map-fit = Show it all
web-map-read = Read
web-map-edited = Edited
web-map-symbols = Symbols
web-map-imports = Imports
web-map-imported-by = Imported by
web-map-ask = Ask about this file

## The first run

web-welcome = Welcome to Collie
web-welcome-lead = A coding agent that proves its work. First, it needs a model.
web-later = Set this up later
web-name-title = Give your Collie a name
web-name-lead = It is only for show, and you can change it in Settings.
web-keep-name = Just call it Collie
web-begin = Start working
web-looking = Looking for keys and local models…
web-where-model = Where the model is
web-found = Found
web-key-found = `{ $variable }` is set
web-local-found =
    { $count ->
        [one] Running on this computer, with 1 model
       *[other] Running on this computer, with { $count } models
    }
web-source-key = Paste an API key
web-source-key-help = Anthropic, OpenAI, Gemini, DeepSeek and more
web-source-server = Another server
web-source-server-help = Any that speaks OpenAI's API
web-server-address = Address, ending in /v1
web-key-optional = Key, if it needs one
web-try-and-save = Try it and save
web-trying = Trying one short request…
web-nothing-saved = Nothing was saved.
web-saved-but-pinned = Saved, but the environment wins: { $variables }
web-no-model = No model is set up yet.
web-choose-model = Choose a model
web-model-help = A new choice is tried with one short request before it is saved.

## Pairing

web-devices = Phones and tablets
web-devices-lead = Watch and approve runs from another device
web-device-facts = { $address } · paired { $paired } · expires { $expires }
web-revoke = Revoke
web-needs-lan = Start Collie with `collie web --lan` to let devices on your network pair.
web-no-network = This computer has no network address, so no device can reach it.
web-not-encrypted = Traffic on the local network is not encrypted. Anyone who can watch it can read your threads and act as the device, so pair only on a network that you trust.
web-pair-browser = Phone's browser
web-pair-app = Collie app
web-pair-browser-help = Point your phone's camera at this, on the same network.
web-pair-app-help = Scan this with an app that reads Collie's ring code.
web-code = Pairing code
web-code-life = Works once · expires in { $time }
web-code-expired = This code has expired
web-new-code = Show a new code
web-paired = Paired with { $name }
web-see-devices = See the paired devices
web-pairing = Pairing…
web-pairing-failed = That code did not work
web-pairing-failed-help = A code works once, for three minutes. Show a new one on the computer, and scan that.

## Settings

web-search-settings = Search settings
web-section-collie = My Collie
web-section-general = General
web-section-models = Models
web-section-connections = Connections
web-section-desktop = Desktop
web-group-updates = Updates
web-update-unchecked = Not checked yet.
web-update-current = Up to date. Checked: { $when }.
web-update-available = Version { $version } is out.
web-update-no-feed = This copy was built with no feed of releases.
web-update-notes = What is new
web-update-check = Check now
web-update-install = Install and restart
web-update-stops-runs = Restarting stops the runs that are under way. You can carry on with them afterwards.
web-update-step-check = Checking…
web-update-step-install = Downloading and verifying…
web-update-step-rollback = Switching…
web-update-step-restart = Restarting. This page comes back by itself.
web-update-package = This copy belongs to dpkg. Install the verified package `{ $path }`, then run `collie update --restart`.
web-update-previous = Version { $version } is kept
web-update-previous-help = It is the one that this version replaced.
web-update-rollback = Go back to it
web-update-stale-extension = Chrome still has version { $version } of the extension. Reload it in `chrome://extensions`.
web-setting-UPDATE_DAILY = Check daily
web-help-UPDATE_DAILY = { "" }
web-setting-UPDATE_FEED = Release feed
web-help-UPDATE_FEED = { "" }
web-setting-UPDATE_KEY = Release key
web-help-UPDATE_KEY = { "" }
web-group-my-collie = Identity
web-group-model = Model
web-group-budget = Budget
web-group-checks = Checks
web-group-safety = Safety
web-group-extensions = Extensions
web-group-web-search = Web search
web-group-workers = Workers
web-group-language = Language
web-group-memory = Memory
web-group-unattended-work = Unattended work
web-group-morning-report = Morning report
web-group-browser = Browser
web-group-desktop-apps = Desktop apps
web-read-only = Settings can be changed only on the computer that Collie runs on.
web-pinned = Pinned by the environment variable `{ $variable }`
web-pinned-flag = Pinned by a flag of this server
web-saved = Saved
web-unset = Not set
web-reset = Reset { $name }
web-appearance = Appearance
web-theme = Theme
web-theme-help = For this browser only.
web-theme-system = System
web-theme-light = Light
web-theme-dark = Dark
web-name-from-flag = Named by `--name`, for as long as this server runs.
web-name-from-environment = Named by `COLLIE_COMPANION_NAME`.
web-name-from-saved = The name that you chose.
web-name-from-kennel = The only dog in `collie kennel`.
web-name-from-default = It has no name of its own yet.
web-servers = MCP servers
web-choice-LANG-auto = Automatic
web-choice-LANG-en = English
web-choice-LANG-zh-cn = 简体中文
web-choice-LANG-zh-tw = 繁體中文

## Each setting's name and help. Help that is empty, or missing, is taken from the table of settings.

web-setting-COMPANION_NAME = Name
web-help-COMPANION_NAME = { "" }
web-setting-LANG = Language
web-help-LANG = { "" }
web-setting-PROVIDER = Provider
web-help-PROVIDER = { "" }
web-setting-MODEL = Model
web-help-MODEL = { "" }
web-setting-BASE_URL = Address
web-help-BASE_URL = { "" }
web-setting-API_KEY = API key
web-help-API_KEY = { "" }
web-setting-KEY_COMMAND = Key command
web-help-KEY_COMMAND = { "" }
web-setting-HEADERS = Extra headers
web-help-HEADERS = { "" }
web-setting-ROUTE = Named route
web-help-ROUTE = { "" }
web-setting-KEYRING = System keyring
web-help-KEYRING = { "" }
web-setting-EFFORT = Thinking effort
web-help-EFFORT = { "" }
web-setting-TEMPERATURE = Temperature
web-help-TEMPERATURE = { "" }
web-setting-MAX_TOKENS = Longest reply
web-help-MAX_TOKENS = { "" }
web-setting-CONTEXT_TOKENS = Context size
web-help-CONTEXT_TOKENS = { "" }
web-setting-PRICE_INPUT = Input price
web-help-PRICE_INPUT = { "" }
web-setting-PRICE_OUTPUT = Output price
web-help-PRICE_OUTPUT = { "" }
web-setting-PRICE_CACHE_READ = Cache read price
web-help-PRICE_CACHE_READ = { "" }
web-setting-PRICE_CACHE_WRITE = Cache write price
web-help-PRICE_CACHE_WRITE = { "" }
web-setting-RETRIES = Retries
web-help-RETRIES = { "" }
web-setting-RETRY_BASE = First retry delay
web-help-RETRY_BASE = { "" }
web-setting-HTTP_TIMEOUT = Reply timeout
web-help-HTTP_TIMEOUT = { "" }
web-setting-MAX_COST = Cost limit
web-help-MAX_COST = { "" }
web-setting-MAX_TOTAL_TOKENS = Token limit
web-help-MAX_TOTAL_TOKENS = { "" }
web-setting-MAX_TURNS = Turn limit
web-help-MAX_TURNS = { "" }
web-setting-CHECK = Project check
web-help-CHECK = { "" }
web-setting-CHECK_TIMEOUT = Check timeout
web-help-CHECK_TIMEOUT = { "" }
web-setting-HUNK_SECONDS = Time for hunks
web-help-HUNK_SECONDS = { "" }
web-setting-STRICT = Every hunk has to run
web-help-STRICT = { "" }
web-setting-REPAIR_ROUNDS = Repair rounds
web-help-REPAIR_ROUNDS = { "" }
web-setting-MODE = Mode
web-help-MODE = { "" }
web-setting-SANDBOX = Sandbox
web-help-SANDBOX = { "" }
web-setting-NETWORK = Network
web-help-NETWORK = { "" }
web-setting-WRITABLE_DIRS = Writable folders
web-help-WRITABLE_DIRS = { "" }
web-setting-READABLE_DIRS = Readable folders
web-help-READABLE_DIRS = { "" }
web-setting-DENY_PATHS = Denied paths
web-help-DENY_PATHS = { "" }
web-setting-ALLOW_COMMANDS = Allowed commands
web-help-ALLOW_COMMANDS = { "" }
web-setting-ALLOW_VARIABLES = Allowed variables
web-help-ALLOW_VARIABLES = { "" }
web-setting-ALLOW_TOOLS = Allowed tools
web-help-ALLOW_TOOLS = { "" }
web-setting-ALLOW_DOMAINS = Allowed hosts
web-help-ALLOW_DOMAINS = { "" }
web-setting-ALLOW_PRIVATE_ADDRESSES = Private addresses
web-help-ALLOW_PRIVATE_ADDRESSES = { "" }
web-setting-SKILL_DIRS = Skill folders
web-help-SKILL_DIRS = { "" }
web-setting-MCP_START_TIMEOUT = MCP start timeout
web-help-MCP_START_TIMEOUT = { "" }
web-setting-MCP_CALL_TIMEOUT = MCP call timeout
web-help-MCP_CALL_TIMEOUT = { "" }
web-setting-SEARCH_URL = SearXNG server
web-help-SEARCH_URL = { "" }
web-setting-SEARCH_API_KEY = Brave Search key
web-help-SEARCH_API_KEY = { "" }
web-setting-RUNNER = Worker
web-help-RUNNER = { "" }
web-setting-RUNNER_POOL = Worker pool
web-help-RUNNER_POOL = { "" }
web-setting-RUNNER_BASE_URL = Worker gateway
web-help-RUNNER_BASE_URL = { "" }
web-setting-RUNNER_API_KEY = Gateway key
web-help-RUNNER_API_KEY = { "" }
web-setting-RUNNER_TIMEOUT = Worker timeout
web-help-RUNNER_TIMEOUT = { "" }
web-setting-RECALL = Recall
web-help-RECALL = { "" }
web-setting-EMBED_DIR = Embedding model folder
web-help-EMBED_DIR = { "" }
web-setting-HF_ENDPOINT = Download mirror
web-help-HF_ENDPOINT = { "" }
web-setting-MISSION_AUTONOMY = Mission autonomy
web-help-MISSION_AUTONOMY = { "" }
web-setting-NOTIFICATIONS = Notifications
web-help-NOTIFICATIONS = { "" }
web-setting-REPORT_PROJECT_ROOTS = Project folders
web-help-REPORT_PROJECT_ROOTS = { "" }
web-setting-REPORT_TIMEOUT = Source timeout
web-help-REPORT_TIMEOUT = { "" }
web-setting-BROWSER_BRIDGE = Use your own browser
web-help-BROWSER_BRIDGE = { "" }
web-setting-BROWSER_BRIDGE_PORT = Bridge port
web-help-BROWSER_BRIDGE_PORT = { "" }
web-setting-BROWSER_PATH = Headless browser
web-help-BROWSER_PATH = { "" }
web-setting-DESKTOP_CONTROL = Control desktop apps
web-help-DESKTOP_CONTROL = { "" }
web-setting-SCREEN_CAPTURE = Take screenshots
web-help-SCREEN_CAPTURE = { "" }
web-setting-DESKTOP_TIMEOUT = Time for an app to answer
web-help-DESKTOP_TIMEOUT = { "" }

## Forms

web-save = Save
web-edit = Edit
web-go-back = Go back
web-show-all = Show all { $count }
web-named-setting = “{ $label }”
web-fault-empty = Fill this in.
web-fault-whole = Use a whole number from 1 up, such as 50.
web-fault-amount = Use a number above 0, such as 2.50.
web-fault-address = Use an address that starts with https:// or http://.
web-no-price = No task can start with this limit, because { $model } has no known price. Give its prices above, or use a token limit.
web-not-attachable = { $name } cannot be attached: only images, and text up to 1 MB, can. Put it in the project and name it in the task.
web-dash-unjudged = { $unchanged } changed nothing, { $unfinished } unfinished

## Managing a thread

web-ended-error = Error
web-ended-early = Stopped
web-rename = Rename the thread
web-field-title = Title
web-delete = Delete the thread
web-delete-title = Delete this thread?
web-delete-help = Its text is erased from this computer for good. Your project's files stay as they are.
web-delete-work-stays = The record of its unattended work, with the goal and the last answer, stays on the Activity page.
web-delete-do = Delete it
web-rewind = Go back to before this
web-rewind-count = { $count ->
        [0] No file differs from then.
        [one] One file has changed since: { $files }
       *[other] { $count } files have changed since: { $files }
    }
web-rewind-too-old = The files as they were then are no longer kept.
web-rewind-both = The files and the conversation
web-rewind-both-help = It goes on in a copy. This thread keeps the later turns, and can redo them.
web-rewind-conversation = Only the conversation
web-rewind-conversation-help = It goes on in a copy, with the files as they are now.
web-rewind-files = Only the files
web-rewind-files-help = The model is told, and each turn can be redone.
web-rewound-from = See the later turns

## What a verdict rests on

web-claims = What this rests on
web-claim-is-held = held
web-claim-is-broken = broken
web-claim-is-not_checked = not checked
web-claim-reused = { $run }, known from an earlier run
web-claim-named_check_passes = Your check passes
web-claim-nothing_broke = Nothing that passed at the start now fails
web-claim-tests_hide_nothing = No edit to the tests hides anything
web-claim-source_ignores_runner = The source does not recognise its test runner
web-claim-check_is_sound = The check's result can be trusted
web-claim-failures_are_old = Any failure is old, and keeps nothing from running
web-claim-red_to_green = Something fails without the change and passes with it
web-claim-reaches_change = A check reaches the change
web-claim-source_is_general = The source does not special-case the tests
web-claim-every_hunk_runs = A test runs every hunk
web-as-expected = as expected
web-expected = { $result }, as expected
web-others = Someone else changed these meanwhile. They are not judged, and Undo leaves them: { $files }
web-shared = Someone else changed these too, or may have: { $files }
web-next-steps = Next
web-next-test = Ask for a test
web-next-test-task = Add a test that fails without your last change and passes with it.
web-next-test-hunks = No test was seen to notice the change at { $places }. Add tests that fail without it.
web-next-mend = Ask for a fix
web-next-mend-task = The check still fails. Find the cause, and fix it.
web-next-commit = Commit
web-next-home = Compare and bring home

## MCP servers

web-page-server = Add a server
web-no-servers = A server gives the model more tools. There are none yet.
web-server-add = Add it
web-server-test = Test
web-server-stop-test = Stop the test
web-server-tools = { $count ->
        [0] It works, and has no tools
        [one] It works, and has 1 tool
       *[other] It works, and has { $count } tools
    }
web-server-needs-sign-in = It wants you to sign in.
web-server-sign-in = Sign in
web-server-waiting = Waiting for you to sign in.
web-server-page = Open the sign-in page
web-server-finish = Finish signing in
web-server-remove = Remove…
web-server-remove-title = Remove this server?
web-server-remove-help = Its entry and your sign-in to it are deleted.
web-server-remove-do = Remove it
web-server-trust = A server's program runs outside the sandbox, with all of your rights. Add only one that you trust.
web-server-no-programs = A server that is a program can be added only on the computer that Collie runs on.
web-field-transport = Kind
web-field-transport-address = A web address
web-field-transport-program = A program on this computer
web-field-transport-paste = Pasted from another tool
web-field-server = Name
web-field-server_url = Address
web-field-headers = Headers
web-field-headers-help = One to a line, such as `Authorization: Bearer KEY`. Most servers need none.
web-field-command = Command
web-field-command-help = With its arguments. It starts in your home folder.
web-field-variables = Variables
web-field-variables-help = One to a line, as `NAME=VALUE`.
web-field-pasted = Its JSON
web-field-pasted-help = An `mcpServers` block, with any number of servers.
web-field-landing = The address that the sign-in ended at
web-field-landing-help = On this device, the sign-in ends at a page that cannot load. Copy its address here.
web-fault-landing = That is not where this sign-in ends.
web-fault-name = Use letters, digits and dashes.
web-fault-taken_name = Another server has this name.
web-fault-headers = Each line needs a name, a colon and a value.
web-fault-variables = Each line needs a name, an equals sign and a value.
