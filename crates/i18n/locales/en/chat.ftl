### The chat in a terminal, and set-up. A message with no variable must stay on one line.

## The prompt and the status line

prompt-idle = Say what to do · / commands · @ files · ! shell
prompt-steer = Type to steer
prompt-next = Type the next message
prompt-instead = Or say what to do instead
prompt-review = ctrl-t accepts the change
prompt-leaving = ctrl-c again to leave
status-no-sandbox = no sandbox
status-check-off = check off
status-jobs =
    { $count ->
        [one] { $count } job
       *[other] { $count } jobs
    }
status-context-share = { $percent }% of context
status-context-size = { $tokens } in context
status-cached = { $percent }% cached
busy-working = Working
busy-thinking = Thinking
busy-checking = Checking
busy-summarising = Summarising
busy-stopping = Stopping
notify-done = Collie has finished
notify-question = Collie has a question
hint-stop = esc stops
hint-skip = ctrl-s skips
hint-answer = y, n or a number, then enter
hint-arrows = ↑ ↓ and enter
hint-picker = type to narrow · enter chooses · esc closes

## Menus

menu-history = History
menu-model = Model
menu-mode = Mode
menu-resume = Resume
menu-rewind = Go back to before
menu-no-match = nothing matches
menu-more = { $count } more
menu-number = Number
approve-file = Yes, and every change to this file in this chat
approve-command = Yes, and this exact command for the rest of this chat
approve-same = Yes, and the same again for the rest of this chat

## The timeline

label-error = error:
labelled = { $label } { $text }
outcome = { $verdict }: { $reason }
ended-blocked = blocked: the model says that the task cannot be done as it stands
ended-by-hook = blocked: { $cause }
ended-stopped = stopped: { $cause }
retrying = { $cause } (retry { $attempt } of { $most } in { $seconds } s)
output-lines =
    { $count ->
        [one] { $count } line
       *[other] { $count } lines
    }
output-more = { $count } more lines (/output)
diff-more-changed = { $count } more changed lines
diff-more = { $count } more lines; /diff shows all
diff-binary = binary
diff-more-files =
    { $count ->
        [one] and { $count } more file
       *[other] and { $count } more files
    }
review-advice = /diff shows the change, and /accept judges it again with your consent

## Commands

command-help = List the commands and keys
command-plan = Plan a task, and change nothing
command-approve = Build the plan
command-rewind = Take the files or the conversation back to a turn
command-review = Have the change reviewed with a fresh context
command-commit = Commit this session's changes, and no others
command-pr = Commit, push and open a pull request with the receipt
command-jobs = List the background jobs, show one's log, or stop it
command-btw = Ask on the side, even during a turn
command-copy = Copy the last reply
command-context = Show what takes up the context
command-rename = Give this session a title
command-model = Choose the model for this chat
command-mode = Choose how much may be done without asking
command-check = Show or set the check that judges each turn
command-skip = Skip the check that is running
command-accept = Accept a turn's changed tests or suspect source
command-diff = Show what this session has changed
command-undo = Put back the last turn's changes
command-output = Show all of the last output, or of an earlier one
command-compact = Summarise the conversation to free context
command-resume = Go on with an earlier session, or search for one
command-fork = Go on in a copy of this session
command-new = Start a new session
command-worktree = Start a new session in a worktree
command-cost = Show the tokens and money that this chat has used
command-memory = Show or search the notes; also add TEXT, forget ID
command-quit = Leave
command-takes-nothing = /{ $name } takes nothing after it.
command-unknown = there is no command /{ $name }. /help lists them.
command-misspelt = there is no command /{ $name }. Did you mean /{ $near }?

## Help

help-attach = Attach a file or an image
help-shell = Run a command yourself; the model sees its output
help-typing = Typing during a turn
help-steers = Steers it
key-escape = Stop the turn; background jobs go on
key-rewind = /rewind
key-new-line = New line; so does \ before Enter
key-history = Earlier messages; search them
key-complete = Complete a command or a file
key-mode = Next mode
key-editor = Edit the draft in $EDITOR
key-shortcuts = /skip, /accept, /output
key-interrupt = Clear the draft, stop the turn, or leave
key-continue = Go on in the next line
key-stop = Stop the turn

## What commands answer

plan-question = Build this plan?
plan-build = Yes, in { $mode }
plan-build-asking = Yes, and ask before each change
plan-edit = Yes, after I have edited it
plan-go-on = No, go on planning
plan-advice = /approve builds the plan; or say what to change
model-unlisted = { $worker } has no list of models. Name one with /model NAME.
model-list-failed = cannot list the models: { $cause }. Name one with /model NAME.
model-none-listed = the server lists none
model-chosen = the model is { $name } for this chat; `collie config MODEL { $name }` keeps it
check-is-off = the project's check is off; /check auto turns it on
check-is-named = a turn that changes files is judged by `{ $command }`
check-is-detected = a turn that changes files is judged by the project's own tests; /check CMD names others
check-from-next = from the next turn, { $note }
skip-nothing = no check is judging a turn just now.
accept-nothing = no turn of this session is waiting to be accepted.
output-none = there is no output yet
output-unknown = there is no such output. /output list numbers them.
compacted = the conversation is now a summary of itself
shell-empty = put a command after the !, such as !git status
shell-failed = cannot run the command: { $cause }.
editor-failed = the draft is as it was: { $cause }.
diff-none = this session has left no file changed
rewind-question = Go back to before “{ $prompt }”?
rewind-return = Take back the rewind to “{ $prompt }”?
rewind-both = Yes, the files and the conversation
rewind-conversation = Only the conversation
rewind-files = Only the files
rewind-saves = A copy is saved first.
rewind-too-old = the files as they were then are no longer kept
rewind-changed =
    { $count ->
        [one] { $count } file
       *[other] { $count } files
    }
rewound-both = the files and the conversation are as before “{ $prompt }”; /rewind back returns
rewound-conversation = the conversation is as before “{ $prompt }”; /rewind back returns
rewound-files = the files are as before “{ $prompt }”; /rewind back returns
undo-nothing = there is nothing to undo in this project
undo-other-session = The last change was made in another session.
undo-overwrites = Later edits to { $paths } would be overwritten.
undo-unsure = Collie cannot tell whether the run or someone else changed { $paths }.
undo-question = Undo “{ $label }”?
undo-done = undid “{ $label }”
undo-redone = put back “{ $label }”
undo-can-be-undone = { $done }; `collie undo { $id }` takes this back
undo-not-kept = no copy could be made, so not put back: { $paths }
undo-reinstalled = the run reinstalled { $paths }, which stays as it is
undo-other-version = another version of { $path }, which may be someone else's, is in { $place }
undo-declined = nothing was undone
errand-committed = committed { $text }
errand-pushed = pushed { $text }
errand-pull-request = the pull request is at { $text }
jobs-none = this chat has started no background job.
jobs-unknown = give a job's number. /jobs lists them.
jobs-advice = /jobs N shows a job's log, and /jobs stop N stops it
jobs-stopped = job { $id } is stopped
jobs-is-running = running
jobs-is-stopped = stopped
btw-empty = put the question after /btw.
copy-nothing = there is no reply to copy yet.
copy-nowhere = there is no clipboard here.
copy-done = copied the last reply
copy-asked = asked the terminal to copy the last reply
context-prompt = System prompt
context-rules = Instructions
context-tools = Tools
context-skills = Skills
context-mcp = MCP servers
context-messages = Messages
context-results = Results of calls
context-share = about { $used } of { $room } tokens; /compact frees some
context-total = about { $used } tokens; /compact frees some
cost-requests = Requests
cost-input = Input
cost-cache-reads = Cache reads
cost-cache-writes = Cache writes
cost-output = Output
cost-total = Cost
memory-added = remembered as note { $id }
memory-forgot = forgot: { $text }
memory-needs-id = give the note's number, such as /memory forget 3.
memory-empty = nothing is remembered here yet; /memory add TEXT adds a note
memory-no-match = no note matches
memory-more = these are the newest; `collie mem list` shows all

## Sessions

session-farewell = To go on: collie --resume { $id }
session-empty = nothing has been said in this session yet.
session-resumed = resumed { $id }
session-no-other = this project has no other session
session-no-match = no other session of this project has that id or those words
session-renamed = this session is now “{ $title }”
session-forked = now in { $copy }; /resume { $original } goes back. The files are shared
session-new = new session
session-moved = working in { $folder }, where that session began
worktree-other-run = another run is at work in this folder: “{ $task }”
worktree-offer = Work in a worktree instead?
worktree-hint = /worktree starts a session in a folder of its own
worktree-entered = working in the worktree { $name }, at { $folder }
worktree-shared = too large to copy, and so shared with your checkout: { $paths }
worktree-farewell = the work is in { $folder }; `collie worktree home { $name }` brings it home
session-earlier = `collie sessions show { $id }` has what came before this
attached = attached { $name }

## Plain lines

repl-not-sent = Not sent: { $text }
repl-pasted = Pasted. Add to it, or press Enter to send it.

## Set-up

setup-title = Collie needs a model to work with.
setup-nothing-found = No key is in the environment, and no Ollama or llama.cpp server offers a model.
setup-where = Where is the model?
setup-key-found = { $name } ({ $variable } is set)
setup-server-found =
    { $count ->
        [one] { $name } (running, with { $count } model)
       *[other] { $name } (running, with { $count } models)
    }
setup-paste = Paste an API key
setup-other-server = Another server that speaks OpenAI's API
setup-whose-key = Whose key is it?
setup-key = Key (not shown)
setup-optional-key = Key, if it needs one (not shown)
setup-address = Its address, ending in /v1
setup-list-failed = cannot list the models: { $cause }
setup-which-model = Which model?
setup-more-models = and { $count } more, by name
setup-number-or-name = Number or name
setup-out-of-range = Give a number from 1 to { $most }.
setup-trying = Trying it with one short request…
setup-answered = { $model } answered in { $time }
setup-again = Nothing was saved. Choose again, or press Ctrl-C to leave.
setup-overridden = { $variable } is set, and wins over what was saved
setup-saved = Saved in { $path }.
setup-saved-key = Saved in { $path }, with the key. Only you can read that file.
setup-saved-keyring = Saved in { $path }. The key is in the system's keyring.
import-found = These can be brought over from your other tools:
import-left = These cannot be brought over:
import-ask = Import them, and let their hooks run?
import-done = Imported.
import-later = You can import them later with `collie import`.
setup-memory-title = Collie finds its notes by keyword, and with a small model, by meaning too.
setup-memory-offer = Download that model now ({ $size } MB)? y or n
setup-memory-later = You can get it later with `collie mem reembed`.
setup-memory-ready = The memory model is ready. `collie mem reembed` adds any earlier notes.
setup-farewell = Run `collie` in a project to start.
