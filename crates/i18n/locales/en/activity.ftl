### The Activity page. Text between backticks is shown as code.

## The page

web-page-activity = Activity
web-activity-inbox = Inbox
web-activity-missions = Missions
web-activity-jobs = Jobs
web-activity-automations = Automations
web-activity-workers = Background workers
web-no-missions = No missions yet. Start one with `collie mission start "GOAL"`.
web-no-workers = None has run. Start them with `collie supervisor install`.
web-no-daemon = No daemon is running, so work that is queued or waiting will not go on. Start one with `collie supervisor install`.
web-dead-letters = Notifications that could not be shown: { $count }. See `collie doctor`.
web-wakes = Wakes { $time }
web-next = Next { $time }
web-automation-off = Turned off
web-trigger-timer = Timer
web-trigger-file = Watches a file
web-trigger-page = Watches a page
web-trigger-webhook = Webhook
web-worker-running = Running
web-worker-restarting = Restarting
web-worker-stopped = Stopped
web-worker-silent = Not answering

## States

web-work-queued = Queued
web-work-running = Working
web-work-waiting = Waiting
web-work-needs_you = Needs you
web-work-pausing = Pausing
web-work-paused = Paused
web-work-recovery_required = Outcome unknown
web-work-done_verified = Verified
web-work-done_accepted = Done, unverified
web-work-failed = Failed
web-work-cancelled = Cancelled

## Controls

web-do-pause = Pause
web-do-resume = Resume
web-do-check = Wake now
web-do-accept = Accept unverified
web-do-cancel = Cancel…
web-do-continue = Go on
web-do-confirm = Run this once
web-do-deny = Deny
web-cancel-title = Cancel this work?
web-cancel-help = It cannot be resumed. What it has already done stays done.
web-cancel-keep = Keep it
web-cancel-do = Cancel it

## The inbox

web-inbox-empty = Nothing is waiting for you.
web-inbox-action = An action needs your approval
web-inbox-because = Why: { $reason }
web-inbox-question = A question for you
web-inbox-answer = Your answer
web-inbox-doubt = Did this happen?
web-inbox-doubt-help = Collie stopped inside this call. Look at what it acts on, and say what you found. None of these runs it again.
web-found-completed = It took effect
web-found-not_fired = It did not
web-found-cancel = Close the run
