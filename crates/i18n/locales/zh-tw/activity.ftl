### The Activity page. Text between backticks is shown as code.

## The page

web-page-activity = 動態
web-activity-inbox = 收件匣
web-activity-missions = 使命
web-activity-jobs = 工作
web-activity-automations = 自動化
web-activity-workers = 背景程序
web-no-missions = 還沒有使命。用 `collie mission start "目標"` 開始一個。
web-no-workers = 尚未執行過。用 `collie supervisor install` 啟動。
web-no-daemon = 沒有常駐程序在執行，排隊或等待中的工作不會繼續。用 `collie supervisor install` 啟動。
web-dead-letters = 有 { $count } 則通知無法顯示。請執行 `collie doctor`。
web-wakes = { $time } 喚醒
web-next = 下次 { $time }
web-automation-off = 已停用
web-trigger-timer = 定時
web-trigger-file = 監看檔案
web-trigger-page = 監看網頁
web-trigger-webhook = Webhook
web-worker-running = 執行中
web-worker-restarting = 重新啟動中
web-worker-stopped = 已停止
web-worker-silent = 沒有回應

## States

web-work-queued = 排隊中
web-work-running = 進行中
web-work-waiting = 等待中
web-work-needs_you = 需要你處理
web-work-pausing = 正在暫停
web-work-paused = 已暫停
web-work-recovery_required = 結果不明
web-work-done_verified = 已驗證
web-work-done_accepted = 已完成，未驗證
web-work-failed = 失敗
web-work-cancelled = 已取消

## Controls

web-do-pause = 暫停
web-do-resume = 恢復
web-do-check = 立即喚醒
web-do-accept = 不驗證，直接接受
web-do-cancel = 取消…
web-do-continue = 繼續
web-do-confirm = 執行一次
web-do-deny = 拒絕
web-cancel-title = 取消這項工作？
web-cancel-help = 取消後無法恢復。已經完成的操作不會復原。
web-cancel-keep = 保留
web-cancel-do = 確認取消

## The inbox

web-inbox-empty = 沒有需要你處理的事項。
web-inbox-action = 有一項操作需要你核准
web-inbox-because = 原因：{ $reason }
web-inbox-question = 有一個問題要問你
web-inbox-answer = 你的回答
web-inbox-doubt = 這項操作生效了嗎？
web-inbox-doubt-help = Collie 在這次呼叫中途停止了。請檢查它的操作對象，再告知結果。以下選項都不會重新執行它。
web-found-completed = 已生效
web-found-not_fired = 未生效
web-found-cancel = 結束這次執行
