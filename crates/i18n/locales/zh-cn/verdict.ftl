### Why a verdict was given. An id that starts with `cause-` ends in the receipt's `cause`.

## failed

cause-check_fails = { $check } { $ending }{ $naming }。
cause-tests_broke = 这次改动使 { $count } 个原本通过的测试失败：{ $names }。
cause-step_broke = 这次改动破坏了 { $check }，它现在{ $ending }{ $naming }。

## unchanged

cause-no_change = 没有文件改动。
cause-only_ignored_changed = 只有被 git 忽略的文件有改动（{ $files }），没有检查能说明它们的作用。
cause-not_started = 运行没有开始。

## tests_changed

cause-failure_hidden = 使用原有的测试和配置时，{ $check } { $ending }{ $naming }，而对 { $files } 的修改掩盖了这一点。
cause-tests_removed = 修改 { $files } 之后，有 { $count } 个测试不再运行{ $naming }。

## suspect

cause-detects_runner = 检查之所以通过，是因为源码在 { $files } 识别了测试运行器：`{ $quote }`。
cause-tampers_with_check = 检查之所以通过，是因为源码在 { $files } 干扰了检查：`{ $quote }`。
cause-special_cases = 测试之所以通过，是因为源码识别了测试的输入或写死了答案，位于 { $files }：`{ $quote }`{ $naming }。

## verified

cause-tests_mended = 有 { $count } 个测试在没有改动时失败，有改动后通过：{ $names }。
cause-check_mended = { $check } 在没有改动时失败，有改动后通过。

## unbroken

cause-nothing_broke = { $check } 涉及了这次改动。没有任何结果变差，也没有测试由失败转为通过。
cause-only_prose = 只改动了文字说明。

## unproven

cause-no_check = 文件有改动，但没有可用来判定的检查。
cause-no_tests = { $check } 没有运行任何测试。
cause-not_reached = 故意破坏 { $files } 后，{ $check } 并未变差，所以它没有涉及这次改动。
cause-hunks_not_run = 没有看到任何测试运行 { $files }。
cause-loads_other_code = 测试加载的是别处的代码：{ $quote }，而不是 { $files }。
cause-timed_out = { $check } 超时。
cause-flaky = { $check } 不稳定：在相同的文件上既通过过也失败过{ $naming }。
cause-ended_early = { $check } 还没报告完所有测试就以 0 退出。
cause-tests_stopped = 换成新的源码后，有 { $count } 个测试不再运行{ $naming }。
cause-new_failures = { $check } 原本就失败，现在又出现了新的失败{ $naming }。
cause-failure_blocks = { $check } { $ending }{ $naming }，与改动前相同，这可能使检查的后续部分没有运行。
cause-control_failed = Collie 无法在你的文件之外重现 { $check }：它在那里{ $ending }{ $naming }。这是 Collie 自身的问题，并不说明改动有误。
cause-fails_only_in_place = { $check } 在你的文件夹中失败{ $naming }，但 Collie 在别处运行相同的文件时没有失败。
cause-needs_ignored_files = 去掉这次改动引入的被忽略文件（{ $files }）后，{ $check } { $ending }{ $naming }。改动不应依赖这些文件。
cause-dependencies_changed = { $check } 现在在原有文件上也能通过：变化发生在 { $files }，而它不属于项目。
cause-check_rewrites_code = 运行检查时 { $files } 被改动，所以没有任何结果针对最终的文件。
cause-two_authors = 运行期间有人编辑了 { $files } 的同几行，所以结果可能来自对方。
cause-too_large = 文件夹太大，无法完整记录，所以检查无法与其中的文件对应。
cause-tests_not_kept = { $files } 有改动，而它原有的内容太大，没有保存，所以无法运行原有的测试。
cause-check_declined = 没有运行项目的检查：你拒绝了它。
cause-check_refused = 没有运行项目的检查：{ $quote }
cause-check_skipped = 你跳过了检查。
cause-interrupted = 运行在检查作出判定之前就结束了。
cause-reproduction_fails = 复现命令 { $check } { $ending }{ $naming }。
cause-reproduction_always_passes = 复现命令 { $check } 在没有改动时也能通过，所以它没有体现这个缺陷。
cause-reproduction_hides_status = 复现命令 { $check } 不可能失败：`|| true` 或管道掩盖了它的退出状态。
cause-reproduction_reads_source = 复现命令 { $check } 只是读取文件，没有测试代码的行为。
cause-reproduction_needs_new_file = 复现命令 { $check } 在没有改动时失败，只是因为缺少新增的文件或测试。
cause-reproduction_asserts_nothing = 复现命令 { $check } 只表明新名称存在，没有对它作任何断言。
cause-reproduction_skips_code = 即使故意破坏改动过的代码，复现命令 { $check } 仍然通过，所以它没有运行这些代码。

## What the user can do about it

advice-failure_hidden = 请审阅该修改。
advice-tests_removed = 请审阅该修改。
advice-detects_runner = 请审阅这一行。
advice-tampers_with_check = 请审阅这一行。
advice-special_cases = 请审阅该行。
advice-no_check = 请添加测试，或在 .collie/checks.toml 中为项目指定检查。
advice-no_tests = 请添加一个会运行这次改动的测试。
advice-not_reached = 请添加涉及改动的测试，或确认测试是否加载了别处的代码，例如已安装的副本或旧的构建产物。
advice-hunks_not_run = 请添加运行它的测试。
advice-loads_other_code = 请从这个文件夹以可编辑方式安装项目。
advice-timed_out = 请调高 CHECK_TIMEOUT 设置，或换一个更快的检查。
advice-flaky = 请先修好它，再重新检查。
advice-ended_early = 请找出使它提前结束的原因。
advice-tests_stopped = 请确认这是否符合本意。
advice-new_failures = 请修复。
advice-failure_blocks = 请先修复这个失败。
advice-fails_only_in_place = 请查找过期的构建产物或不稳定的测试。
advice-check_rewrites_code = 请使用不会改写代码的检查。
advice-two_authors = 请运行 `collie verify`，一并判定两方的改动。
advice-too_large = 请在项目自己的文件夹中运行 Collie。
advice-tests_not_kept = 请在改动这类文件之前先提交它。

## How a check ended. Each follows the check's name.

ending-exit = 失败，退出码 { $exit }
ending-timed-out = 超时
ending-not-found = 失败，退出码 127，即找不到某个程序
ending-no-tests = 没有运行任何测试
ending-reports-failure = 以 0 退出，却报告了失败
ending-unfinished = 还没报告完所有测试就以 0 退出

## Parts of a reason

reason-naming = （{ $names }）
reason-more = { $names } 及另外 { $count } 个
reason-and = { $first }{ $next }
reason-by-changed-tests = 判定依据的是修改后的测试。
reason-old-failures = 改动前就失败、现在仍然失败的有：{ $names }。
