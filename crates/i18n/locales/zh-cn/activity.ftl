### The Activity page. Text between backticks is shown as code.

## The page

web-page-activity = 动态
web-activity-inbox = 收件箱
web-activity-missions = 使命
web-activity-jobs = 作业
web-activity-automations = 自动化
web-activity-workers = 后台进程
web-no-missions = 还没有使命。用 `collie mission start "目标"` 开始一个。
web-no-workers = 尚未运行过。用 `collie supervisor install` 启动。
web-no-daemon = 没有守护进程在运行，排队或等待中的工作不会继续。用 `collie supervisor install` 启动。
web-dead-letters = 有 { $count } 条通知未能显示。请运行 `collie doctor`。
web-wakes = { $time } 唤醒
web-next = 下次 { $time }
web-automation-off = 已停用
web-trigger-timer = 定时
web-trigger-file = 监视文件
web-trigger-page = 监视网页
web-trigger-webhook = Webhook
web-worker-running = 运行中
web-worker-restarting = 重启中
web-worker-stopped = 已停止
web-worker-silent = 无响应

## States

web-work-queued = 排队中
web-work-running = 进行中
web-work-waiting = 等待中
web-work-needs_you = 需要你处理
web-work-pausing = 正在暂停
web-work-paused = 已暂停
web-work-recovery_required = 结果未知
web-work-done_verified = 已验证
web-work-done_accepted = 已完成，未验证
web-work-failed = 失败
web-work-cancelled = 已取消

## Controls

web-do-pause = 暂停
web-do-resume = 恢复
web-do-check = 立即唤醒
web-do-accept = 不验证，直接接受
web-do-cancel = 取消…
web-do-continue = 继续
web-do-confirm = 执行一次
web-do-deny = 拒绝
web-cancel-title = 取消这项工作？
web-cancel-help = 取消后无法恢复。已经完成的操作不会撤销。
web-cancel-keep = 保留
web-cancel-do = 确认取消

## The inbox

web-inbox-empty = 没有需要你处理的事项。
web-inbox-action = 有一项操作需要你批准
web-inbox-because = 原因：{ $reason }
web-inbox-question = 有一个问题要问你
web-inbox-answer = 你的回答
web-inbox-doubt = 这项操作生效了吗？
web-inbox-doubt-help = Collie 在这次调用中途停止了。请检查它的操作对象，再告知结果。以下选项都不会重新执行它。
web-found-completed = 已生效
web-found-not_fired = 未生效
web-found-cancel = 结束这次运行
