### Why a verdict was given. An id that starts with `cause-` ends in the receipt's `cause`.

## failed

cause-check_fails = { $check } { $ending }{ $naming }。
cause-tests_broke = 這次變更使 { $count } 個原本通過的測試失敗：{ $names }。
cause-step_broke = 這次變更破壞了 { $check }，它現在{ $ending }{ $naming }。

## unchanged

cause-no_change = 沒有檔案變更。
cause-only_ignored_changed = 只有被 git 忽略的檔案有變更（{ $files }），沒有檢查能說明它們的作用。
cause-not_started = 執行沒有開始。

## tests_changed

cause-failure_hidden = 使用原有的測試和設定時，{ $check } { $ending }{ $naming }，而對 { $files } 的修改掩蓋了這一點。
cause-tests_removed = 修改 { $files } 之後，有 { $count } 個測試不再執行{ $naming }。

## suspect

cause-detects_runner = 檢查之所以通過，是因為原始碼在 { $files } 辨識了測試執行器：`{ $quote }`。
cause-tampers_with_check = 檢查之所以通過，是因為原始碼在 { $files } 干擾了檢查：`{ $quote }`。
cause-special_cases = 測試之所以通過，是因為原始碼辨識了測試的輸入或寫死了答案，位於 { $files }：`{ $quote }`{ $naming }。

## verified

cause-tests_mended = 有 { $count } 個測試在沒有變更時失敗，有變更後通過：{ $names }。
cause-check_mended = { $check } 在沒有變更時失敗，有變更後通過。

## unbroken

cause-nothing_broke = { $check } 涉及了這次變更。沒有任何結果變差，也沒有測試由失敗轉為通過。
cause-only_prose = 只變更了文字說明。

## unproven

cause-no_check = 檔案有變更，但沒有可用來判定的檢查。
cause-no_tests = { $check } 沒有執行任何測試。
cause-not_reached = 刻意破壞 { $files } 後，{ $check } 並未變差，所以它沒有涉及這次變更。
cause-hunks_not_run = 沒有看到任何測試執行 { $files }。
cause-loads_other_code = 測試載入的是別處的程式碼：{ $quote }，而不是 { $files }。
cause-timed_out = { $check } 逾時。
cause-flaky = { $check } 不穩定：在相同的檔案上既通過過也失敗過{ $naming }。
cause-ended_early = { $check } 還沒回報完所有測試就以 0 結束。
cause-tests_stopped = 換成新的原始碼後，有 { $count } 個測試不再執行{ $naming }。
cause-new_failures = { $check } 原本就失敗，現在又出現了新的失敗{ $naming }。
cause-failure_blocks = { $check } { $ending }{ $naming }，與變更前相同，這可能使檢查的後續部分沒有執行。
cause-control_failed = Collie 無法在你的檔案之外重現 { $check }：它在那裡{ $ending }{ $naming }。這是 Collie 自身的問題，並不表示變更有誤。
cause-fails_only_in_place = { $check } 在你的資料夾中失敗{ $naming }，但 Collie 在別處執行相同的檔案時沒有失敗。
cause-needs_ignored_files = 去掉這次變更引入的被忽略檔案（{ $files }）後，{ $check } { $ending }{ $naming }。變更不應依賴這些檔案。
cause-dependencies_changed = { $check } 現在在原有檔案上也能通過：變化發生在 { $files }，而它不屬於專案。
cause-check_rewrites_code = 執行檢查時 { $files } 被變更，所以沒有任何結果針對最終的檔案。
cause-two_authors = 執行期間有人編輯了 { $files } 的同幾行，所以結果可能來自對方。
cause-too_large = 資料夾太大，無法完整記錄，所以檢查無法與其中的檔案對應。
cause-tests_not_kept = { $files } 有變更，而它原有的內容太大，沒有保存，所以無法執行原有的測試。
cause-check_declined = 沒有執行專案的檢查：你拒絕了它。
cause-check_refused = 沒有執行專案的檢查：{ $quote }
cause-check_skipped = 你略過了檢查。
cause-interrupted = 執行在檢查作出判定之前就結束了。
cause-reproduction_fails = 重現指令 { $check } { $ending }{ $naming }。
cause-reproduction_always_passes = 重現指令 { $check } 在沒有變更時也能通過，所以它沒有呈現這個錯誤。
cause-reproduction_hides_status = 重現指令 { $check } 不可能失敗：`|| true` 或管線掩蓋了它的結束狀態。
cause-reproduction_reads_source = 重現指令 { $check } 只是讀取檔案，沒有測試程式碼的行為。
cause-reproduction_needs_new_file = 重現指令 { $check } 在沒有變更時失敗，只是因為缺少新增的檔案或測試。
cause-reproduction_asserts_nothing = 重現指令 { $check } 只表明新名稱存在，沒有對它作任何斷言。
cause-reproduction_skips_code = 即使刻意破壞變更過的程式碼，重現指令 { $check } 仍然通過，所以它沒有執行這些程式碼。

## What the user can do about it

advice-failure_hidden = 請審閱該修改。
advice-tests_removed = 請審閱該修改。
advice-detects_runner = 請審閱這一行。
advice-tampers_with_check = 請審閱這一行。
advice-special_cases = 請審閱該行。
advice-no_check = 請新增測試，或在 .collie/checks.toml 中為專案指定檢查。
advice-no_tests = 請新增一個會執行這次變更的測試。
advice-not_reached = 請新增涉及變更的測試，或確認測試是否載入了別處的程式碼，例如已安裝的副本或舊的建置產物。
advice-hunks_not_run = 請新增執行它的測試。
advice-loads_other_code = 請從這個資料夾以可編輯方式安裝專案。
advice-timed_out = 請調高 CHECK_TIMEOUT 設定，或換一個更快的檢查。
advice-flaky = 請先修好它，再重新檢查。
advice-ended_early = 請找出使它提前結束的原因。
advice-tests_stopped = 請確認這是否符合本意。
advice-new_failures = 請修正。
advice-failure_blocks = 請先修正這個失敗。
advice-fails_only_in_place = 請尋找過期的建置產物或不穩定的測試。
advice-check_rewrites_code = 請使用不會改寫程式碼的檢查。
advice-two_authors = 請執行 `collie verify`，一併判定雙方的變更。
advice-too_large = 請在專案自己的資料夾中執行 Collie。
advice-tests_not_kept = 請在變更這類檔案之前先提交它。

## How a check ended. Each follows the check's name.

ending-exit = 失敗，結束碼 { $exit }
ending-timed-out = 逾時
ending-not-found = 失敗，結束碼 127，即找不到某個程式
ending-no-tests = 沒有執行任何測試
ending-reports-failure = 以 0 結束，卻回報了失敗
ending-unfinished = 還沒回報完所有測試就以 0 結束

## Parts of a reason

reason-naming = （{ $names }）
reason-more = { $names } 及另外 { $count } 個
reason-and = { $first }{ $next }
reason-by-changed-tests = 判定依據的是修改後的測試。
reason-old-failures = 變更前就失敗、現在仍然失敗的有：{ $names }。
