### The chat in a terminal, and set-up. A message with no variable must stay on one line.

## The prompt and the status line

prompt-idle = 说说要做什么 · / 命令 · @ 文件 · ! shell
prompt-steer = 输入内容即可引导
prompt-next = 输入下一条消息
prompt-instead = 或者说明要改做什么
prompt-review = ctrl-t 接受这次改动
prompt-leaving = 再按一次 ctrl-c 退出
status-no-sandbox = 无沙箱
status-check-off = 检查已关闭
status-jobs = { $count } 个后台任务
status-context-share = 上下文 { $percent }%
status-context-size = 上下文 { $tokens }
status-cached = 缓存 { $percent }%
busy-working = 工作中
busy-thinking = 思考中
busy-checking = 检查中
busy-summarising = 总结中
busy-stopping = 正在停止
notify-done = Collie 已完成
notify-question = Collie 有问题要问
hint-stop = esc 停止
hint-skip = ctrl-s 跳过
hint-answer = y、n 或数字，再按 enter
hint-arrows = ↑ ↓ 加 enter
hint-picker = 输入以筛选 · enter 选择 · esc 关闭

## Menus

menu-history = 历史
menu-model = 模型
menu-mode = 模式
menu-resume = 继续会话
menu-rewind = 回退到此之前
menu-no-match = 没有匹配项
menu-more = 还有 { $count } 项
menu-number = 编号
approve-file = 是，且本次对话中对此文件的改动都允许
approve-command = 是，且本次对话中这条命令都允许
approve-same = 是，且本次对话中同样的操作都允许

## The timeline

label-error = 错误：
labelled = { $label }{ $text }
outcome = { $verdict }：{ $reason }
ended-blocked = 受阻：模型认为任务按现状无法完成
ended-by-hook = 受阻：{ $cause }
ended-stopped = 已停止：{ $cause }
retrying = { $cause }（{ $seconds } 秒后重试，第 { $attempt }/{ $most } 次）
output-lines = { $count } 行
output-more = 还有 { $count } 行（/output）
diff-more-changed = 还有 { $count } 行改动
diff-more = 还有 { $count } 行；/diff 显示全部
diff-binary = 二进制
diff-more-files = 还有 { $count } 个文件
review-advice = /diff 显示改动，/accept 表示同意并重新评判

## Commands

command-help = 列出命令和按键
command-plan = 规划任务，不做任何改动
command-approve = 实施计划
command-rewind = 把文件或对话回退到某一轮
command-review = 用全新的上下文审查改动
command-commit = 只提交本会话的改动
command-pr = 提交、推送，并发起附带回执的拉取请求
command-jobs = 列出后台任务、查看日志或停止任务
command-btw = 顺便提问，一轮进行中也可以
command-copy = 复制上一条回复
command-context = 显示上下文被什么占用
command-rename = 给本会话命名
command-model = 选择本次对话的模型
command-mode = 选择哪些操作无需询问
command-check = 查看或设置评判每一轮的检查
command-skip = 跳过正在运行的检查
command-accept = 接受某一轮对测试的改动或可疑的源码
command-diff = 显示本会话的改动
command-undo = 撤销上一轮的改动
command-output = 显示上一条或更早的完整输出
command-compact = 总结对话以腾出上下文
command-resume = 继续或搜索之前的会话
command-fork = 在本会话的副本中继续
command-new = 开始新会话
command-worktree = 在工作树中开始新会话
command-cost = 显示本次对话用掉的 token 和费用
command-memory = 查看或搜索记忆；也可 add 内容、forget 编号
command-quit = 退出
command-takes-nothing = /{ $name } 后面不带参数。
command-unknown = 没有 /{ $name } 这个命令。/help 会列出全部命令。
command-misspelt = 没有 /{ $name } 这个命令。是想用 /{ $near } 吗？

## Help

help-attach = 附上文件或图片
help-shell = 自己运行命令；模型会看到输出
help-typing = 在一轮进行中输入
help-steers = 引导这一轮
key-escape = 停止这一轮；后台任务继续运行
key-rewind = /rewind
key-new-line = 换行；也可在 Enter 前输入 \
key-history = 之前的消息；搜索它们
key-complete = 补全命令或文件
key-mode = 下一个模式
key-editor = 用 $EDITOR 编辑草稿
key-shortcuts = /skip、/accept、/output
key-interrupt = 清空草稿、停止这一轮或退出
key-continue = 在下一行继续
key-stop = 停止这一轮

## What commands answer

plan-question = 实施这份计划吗？
plan-build = 是，使用{ $mode }
plan-build-asking = 是，每次改动前先询问
plan-edit = 是，但我先编辑一下
plan-go-on = 否，继续规划
plan-advice = /approve 开始实施计划；或说明要改什么
model-unlisted = { $worker } 没有模型列表。请用 /model 名称 指定。
model-list-failed = 无法列出模型：{ $cause }。请用 /model 名称 指定。
model-none-listed = 服务器没有列出任何模型
model-chosen = 本次对话使用 { $name }；`collie config MODEL { $name }` 可长期保留
check-is-off = 项目检查已关闭；/check auto 可开启
check-is-named = 改动了文件的一轮由 `{ $command }` 评判
check-is-detected = 改动了文件的一轮由项目自己的测试评判；/check 命令 可另行指定
check-from-next = 从下一轮起，{ $note }
skip-nothing = 现在没有正在评判的检查。
accept-nothing = 这个会话中没有等待接受的轮次。
output-none = 还没有输出
output-unknown = 没有这条输出。/output list 可列出编号。
compacted = 对话已替换为总结
shell-empty = 请在 ! 后面写命令，例如 !git status
shell-failed = 无法运行命令：{ $cause }。
editor-failed = 草稿保持不变：{ $cause }。
diff-none = 本会话没有留下文件改动
rewind-question = 回退到“{ $prompt }”之前吗？
rewind-return = 撤回到“{ $prompt }”的回退吗？
rewind-both = 是，文件和对话
rewind-conversation = 只回退对话
rewind-files = 只回退文件
rewind-saves = 会先保存一份副本。
rewind-too-old = 当时的文件已不再保留
rewind-changed = { $count } 个文件
rewound-both = 文件和对话已回到“{ $prompt }”之前；/rewind back 可返回
rewound-conversation = 对话已回到“{ $prompt }”之前；/rewind back 可返回
rewound-files = 文件已回到“{ $prompt }”之前；/rewind back 可返回
undo-nothing = 这个项目没有可撤销的改动
undo-other-session = 上次改动来自另一个会话。
undo-overwrites = 之后对 { $paths } 的编辑会被覆盖。
undo-unsure = Collie 无法判断 { $paths } 是这次运行改的，还是别人改的。
undo-question = 撤销“{ $label }”吗？
undo-done = 已撤销“{ $label }”
undo-redone = 已恢复“{ $label }”
undo-can-be-undone = { $done }；`collie undo { $id }` 可以撤回这一步
undo-not-kept = 未能保存副本，因此没有还原：{ $paths }
undo-reinstalled = 这次运行重新安装了 { $paths }，它保持现状
undo-other-version = { $path } 的另一个版本（可能是别人的）在 { $place }
undo-declined = 没有撤销任何改动
errand-committed = 已提交 { $text }
errand-pushed = 已推送 { $text }
errand-pull-request = 拉取请求位于 { $text }
jobs-none = 本次对话没有启动后台任务。
jobs-unknown = 请给出任务编号。/jobs 可列出任务。
jobs-advice = /jobs N 显示日志，/jobs stop N 停止任务
jobs-stopped = 任务 { $id } 已停止
jobs-is-running = 运行中
jobs-is-stopped = 已停止
btw-empty = 请把问题写在 /btw 后面。
copy-nothing = 还没有可复制的回复。
copy-nowhere = 这里没有剪贴板。
copy-done = 已复制上一条回复
copy-asked = 已请终端复制上一条回复
context-prompt = 系统提示
context-rules = 指令文件
context-tools = 工具
context-skills = 技能
context-mcp = MCP 服务器
context-messages = 消息
context-results = 调用结果
context-share = 约 { $used } / { $room } 个 token；/compact 可释放一些
context-total = 约 { $used } 个 token；/compact 可释放一些
cost-requests = 请求
cost-input = 输入
cost-cache-reads = 缓存读取
cost-cache-writes = 缓存写入
cost-output = 输出
cost-total = 费用
memory-added = 已记住，编号 { $id }
memory-forgot = 已忘记：{ $text }
memory-needs-id = 请给出记忆的编号，例如 /memory forget 3。
memory-empty = 这里还没有记忆；/memory add 内容 可添加
memory-no-match = 没有匹配的记忆
memory-more = 以上是最新的；`collie mem list` 显示全部

## Sessions

session-farewell = 继续此会话：collie --resume { $id }
session-empty = 本会话还没有任何内容。
session-resumed = 已继续 { $id }
session-no-other = 这个项目没有其他会话
session-no-match = 本项目没有其他会话符合该 id 或这些词
session-renamed = 本会话现名为“{ $title }”
session-forked = 现在位于 { $copy }；/resume { $original } 可返回。文件是共用的
session-new = 新会话
session-moved = 在 { $folder } 中工作，该会话始于此处
worktree-other-run = 另一个任务正在此文件夹中运行：“{ $task }”
worktree-offer = 改在工作树中进行吗？
worktree-hint = /worktree 可在独立的文件夹中开始会话
worktree-entered = 在工作树 { $name } 中工作，位于 { $folder }
worktree-shared = 太大而未复制，因此与你的检出目录共用：{ $paths }
worktree-farewell = 改动位于 { $folder }；`collie worktree home { $name }` 可将其带回
session-earlier = 更早的内容见 `collie sessions show { $id }`
attached = 已附加 { $name }

## Plain lines

repl-not-sent = 未发送：{ $text }
repl-pasted = 已粘贴。可继续补充，或按 Enter 发送。

## Set-up

setup-title = Collie 需要一个模型才能工作。
setup-nothing-found = 环境变量中没有密钥，也没有 Ollama 或 llama.cpp 服务器提供模型。
setup-where = 模型在哪里？
setup-key-found = { $name }（已设置 { $variable }）
setup-server-found = { $name }（运行中，有 { $count } 个模型）
setup-paste = 粘贴 API 密钥
setup-other-server = 其他兼容 OpenAI API 的服务器
setup-whose-key = 是哪家的密钥？
setup-key = 密钥（不显示）
setup-optional-key = 密钥，如有需要（不显示）
setup-address = 地址，以 /v1 结尾
setup-list-failed = 无法列出模型：{ $cause }
setup-which-model = 用哪个模型？
setup-more-models = 还有 { $count } 个，可输入名称
setup-number-or-name = 编号或名称
setup-out-of-range = 请输入 1 到 { $most } 之间的数字。
setup-trying = 正在用一个简短的请求试用…
setup-answered = { $model } 在 { $time } 内作答
setup-again = 没有保存任何内容。请重新选择，或按 Ctrl-C 退出。
setup-overridden = 已设置 { $variable }，它优先于保存的值
setup-saved = 已保存到 { $path }。
setup-saved-key = 已连同密钥保存到 { $path }。只有你能读取该文件。
setup-saved-keyring = 已保存到 { $path }。密钥存放在系统密钥环中。
import-found = 可以从你的其他工具导入以下内容：
import-left = 以下内容无法导入：
import-ask = 导入这些内容，并允许其中的钩子运行吗？
import-done = 已导入。
import-later = 以后可以用 `collie import` 导入。
setup-memory-title = Collie 按关键词查找记忆；装上一个小模型后还能按语义查找。
setup-memory-offer = 现在下载该模型（{ $size } MB）吗？y 或 n
setup-memory-later = 以后可用 `collie mem reembed` 获取。
setup-memory-ready = 记忆模型已就绪。之前的记忆可用 `collie mem reembed` 加入。
setup-farewell = 在项目中运行 `collie` 即可开始。
