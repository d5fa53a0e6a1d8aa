### Why a verdict was given. An id that starts with `cause-` ends in the receipt's `cause`.

## failed

cause-check_fails = { $check } { $ending }{ $naming }.
cause-tests_broke =
    { $count ->
        [one] The change breaks a test that passed before: { $names }.
       *[other] The change breaks { $count } tests that passed before: { $names }.
    }
cause-step_broke = The change breaks { $check }, which now { $ending }{ $naming }.

## unchanged

cause-no_change = No file changed.
cause-only_ignored_changed = Only files that git ignores changed ({ $files }), and no check can show what they do.
cause-not_started = The run did not start.

## tests_changed

cause-failure_hidden = With the starting tests and set-up, { $check } { $ending }{ $naming }, and the edit to { $files } hides that.
cause-tests_removed =
    { $count ->
        [one] A test no longer runs after the edit to { $files }{ $naming }.
       *[other] { $count } tests no longer run after the edit to { $files }{ $naming }.
    }

## suspect

cause-detects_runner = The check passes only because the source recognises its test runner, at { $files }: `{ $quote }`.
cause-tampers_with_check = The check passes only because the source interferes with it, at { $files }: `{ $quote }`.
cause-special_cases = The tests pass because the source recognises their inputs or holds their answers, at { $files }: `{ $quote }`{ $naming }.

## verified

cause-tests_mended =
    { $count ->
        [one] A test failed without the change and passes with it: { $names }.
       *[other] { $count } tests failed without the change and pass with it: { $names }.
    }
cause-check_mended = { $check } failed without the change and passes with it.

## unbroken

cause-nothing_broke = { $check } reaches the change. Nothing got worse, and nothing went from red to green.
cause-only_prose = Only prose changed.

## unproven

cause-no_check = Files changed, but there is no check to judge them by.
cause-no_tests = { $check } ran no test.
cause-not_reached = { $check } does no worse with { $files } ruined, so it does not reach the change.
cause-hunks_not_run = No test was seen to run { $files }.
cause-loads_other_code = The tests load other code: { $quote }, and not { $files }.
cause-timed_out = { $check } timed out.
cause-flaky = { $check } is flaky: it both passed and failed on the same files{ $naming }.
cause-ended_early = { $check } exits 0 before it has reported on every test.
cause-tests_stopped =
    { $count ->
        [one] A test no longer runs with the new source{ $naming }.
       *[other] { $count } tests no longer run with the new source{ $naming }.
    }
cause-new_failures = { $check } was failing already, and now fails in a new way{ $naming }.
cause-failure_blocks = { $check } { $ending }{ $naming }, as it did before the change, so some of the check may not have run.
cause-control_failed = Collie could not repeat { $check } away from your files: there it { $ending }{ $naming }. That is Collie's trouble, and says nothing against the change.
cause-fails_only_in_place = { $check } fails in your folder{ $naming }, but not when Collie runs the same files apart from it.
cause-needs_ignored_files = Without the ignored files that the change brings in ({ $files }), { $check } { $ending }{ $naming }. The change must not depend on those.
cause-dependencies_changed = { $check } now passes on the starting files too: what changed is in { $files }, which is not part of the project.
cause-check_rewrites_code = { $files } changed when the check ran, so no result is about the final files.
cause-two_authors = Someone else edited the same lines of { $files } during the run, so the result may be theirs.
cause-too_large = The folder is too large to record whole, so no check can be tied to its files.
cause-tests_not_kept = { $files } changed, and its starting content was too large to keep, so the starting tests cannot be run.
cause-check_declined = The project's check was not run: you declined it.
cause-check_refused = The project's check was not run: { $quote }
cause-check_skipped = You skipped the check.
cause-interrupted = The run ended before a check could judge it.
cause-reproduction_fails = The reproduction { $check } { $ending }{ $naming }.
cause-reproduction_always_passes = The reproduction { $check } passes without the change too, so it does not show the bug.
cause-reproduction_hides_status = The reproduction { $check } cannot fail: `|| true` or a pipe hides its exit status.
cause-reproduction_reads_source = The reproduction { $check } reads files, and does not test what the code does.
cause-reproduction_needs_new_file = The reproduction { $check } fails without the change only because a new file or test is missing.
cause-reproduction_asserts_nothing = The reproduction { $check } only shows that a new name exists, and asserts nothing about it.
cause-reproduction_skips_code = The reproduction { $check } passes even when the changed code is ruined, so it does not run it.

## What the user can do about it

advice-failure_hidden = Review the edit.
advice-tests_removed = Review the edit.
advice-detects_runner = Review that line.
advice-tampers_with_check = Review that line.
advice-special_cases = Review that line.
advice-no_check = Add a test, or give the project a check in .collie/checks.toml.
advice-no_tests = Add one that runs the change.
advice-not_reached = Add a test that does, or see whether the tests load other code, such as an installed copy or an old build.
advice-hunks_not_run = Add a test that does.
advice-loads_other_code = Install the project from this folder, as an editable install.
advice-timed_out = Raise the CHECK_TIMEOUT setting, or choose a quicker check.
advice-flaky = Mend that, and check again.
advice-ended_early = Find what ends it early.
advice-tests_stopped = See whether that was meant.
advice-new_failures = Mend that.
advice-failure_blocks = Mend that failure first.
advice-fails_only_in_place = Look for a stale build or a flaky test.
advice-check_rewrites_code = Use a check that leaves the code alone.
advice-two_authors = Run `collie verify` to judge both changes together.
advice-too_large = Run Collie in the project's own folder.
advice-tests_not_kept = Commit such a file before it is changed.

## How a check ended. Each follows the check's name.

ending-exit = fails with exit { $exit }
ending-timed-out = timed out
ending-not-found = fails with exit 127, which means that a program was not found
ending-no-tests = ran no test
ending-reports-failure = exits 0, but reports a failure
ending-unfinished = exits 0 before it has reported on every test

## Parts of a reason

reason-naming = {" "}({ $names })
reason-more = { $names } and { $count } more
reason-and = { $first } { $next }
reason-by-changed-tests = The changed tests were the judge.
reason-old-failures = Failing before the change, and still: { $names }.
