### The chat in a terminal, and set-up. A message with no variable must stay on one line.

## The prompt and the status line

prompt-idle = 說說要做什麼 · / 指令 · @ 檔案 · ! shell
prompt-steer = 輸入內容即可引導
prompt-next = 輸入下一則訊息
prompt-instead = 或者說明要改做什麼
prompt-review = ctrl-t 接受這次變更
prompt-leaving = 再按一次 ctrl-c 離開
status-no-sandbox = 無沙箱
status-check-off = 檢查已關閉
status-jobs = { $count } 個背景工作
status-context-share = 上下文 { $percent }%
status-context-size = 上下文 { $tokens }
status-cached = 快取 { $percent }%
busy-working = 工作中
busy-thinking = 思考中
busy-checking = 檢查中
busy-summarising = 摘要中
busy-stopping = 正在停止
notify-done = Collie 已完成
notify-question = Collie 有問題要問
hint-stop = esc 停止
hint-skip = ctrl-s 略過
hint-answer = y、n 或數字，再按 enter
hint-arrows = ↑ ↓ 加 enter
hint-picker = 輸入以篩選 · enter 選擇 · esc 關閉

## Menus

menu-history = 歷史
menu-model = 模型
menu-mode = 模式
menu-resume = 繼續工作階段
menu-rewind = 倒回到此之前
menu-no-match = 沒有符合的項目
menu-more = 還有 { $count } 項
menu-number = 編號
approve-file = 是，且本次對話中對此檔案的變更都允許
approve-command = 是，且本次對話中這個指令都允許
approve-same = 是，且本次對話中同樣的操作都允許

## The timeline

label-error = 錯誤：
labelled = { $label }{ $text }
outcome = { $verdict }：{ $reason }
ended-blocked = 受阻：模型認為任務按現狀無法完成
ended-by-hook = 受阻：{ $cause }
ended-stopped = 已停止：{ $cause }
retrying = { $cause }（{ $seconds } 秒後重試，第 { $attempt }/{ $most } 次）
output-lines = { $count } 行
output-more = 還有 { $count } 行（/output）
diff-more-changed = 還有 { $count } 行變更
diff-more = 還有 { $count } 行；/diff 顯示全部
diff-binary = 二進位
diff-more-files = 還有 { $count } 個檔案
review-advice = /diff 顯示變更，/accept 表示同意並重新評判

## Commands

command-help = 列出指令和按鍵
command-plan = 規劃任務，不做任何變更
command-approve = 實作計畫
command-rewind = 把檔案或對話倒回到某一輪
command-review = 用全新的上下文審查變更
command-commit = 只提交本工作階段的變更
command-pr = 提交、推送，並發起附帶回條的提取要求
command-jobs = 列出背景工作、查看記錄或停止工作
command-btw = 順便提問，一輪進行中也可以
command-copy = 複製上一則回覆
command-context = 顯示上下文被什麼佔用
command-rename = 為本工作階段命名
command-model = 選擇本次對話的模型
command-mode = 選擇哪些操作無需詢問
command-check = 查看或設定評判每一輪的檢查
command-skip = 略過正在執行的檢查
command-accept = 接受某一輪對測試的變更或可疑的原始碼
command-diff = 顯示本工作階段的變更
command-undo = 復原上一輪的變更
command-output = 顯示上一則或更早的完整輸出
command-compact = 摘要對話以騰出上下文
command-resume = 繼續或搜尋先前的工作階段
command-fork = 在本工作階段的副本中繼續
command-new = 開始新的工作階段
command-worktree = 在工作樹中開始新的工作階段
command-cost = 顯示本次對話用掉的 token 和費用
command-memory = 查看或搜尋記憶；也可 add 內容、forget 編號
command-quit = 離開
command-takes-nothing = /{ $name } 後面不帶參數。
command-unknown = 沒有 /{ $name } 這個指令。/help 會列出全部指令。
command-misspelt = 沒有 /{ $name } 這個指令。是想用 /{ $near } 嗎？

## Help

help-attach = 附上檔案或圖片
help-shell = 自己執行指令；模型會看到輸出
help-typing = 在一輪進行中輸入
help-steers = 引導這一輪
key-escape = 停止這一輪；背景工作繼續執行
key-rewind = /rewind
key-new-line = 換行；也可在 Enter 前輸入 \
key-history = 先前的訊息；搜尋它們
key-complete = 補全指令或檔案
key-mode = 下一個模式
key-editor = 用 $EDITOR 編輯草稿
key-shortcuts = /skip、/accept、/output
key-interrupt = 清空草稿、停止這一輪或離開
key-continue = 在下一行繼續
key-stop = 停止這一輪

## What commands answer

plan-question = 實作這份計畫嗎？
plan-build = 是，使用{ $mode }
plan-build-asking = 是，每次變更前先詢問
plan-edit = 是，但我先編輯一下
plan-go-on = 否，繼續規劃
plan-advice = /approve 開始實作計畫；或說明要改什麼
model-unlisted = { $worker } 沒有模型清單。請用 /model 名稱 指定。
model-list-failed = 無法列出模型：{ $cause }。請用 /model 名稱 指定。
model-none-listed = 伺服器沒有列出任何模型
model-chosen = 本次對話使用 { $name }；`collie config MODEL { $name }` 可長期保留
check-is-off = 專案檢查已關閉；/check auto 可開啟
check-is-named = 變更了檔案的一輪由 `{ $command }` 評判
check-is-detected = 變更了檔案的一輪由專案自己的測試評判；/check 指令 可另行指定
check-from-next = 從下一輪起，{ $note }
skip-nothing = 現在沒有正在評判的檢查。
accept-nothing = 這個工作階段中沒有等待接受的輪次。
output-none = 還沒有輸出
output-unknown = 沒有這則輸出。/output list 可列出編號。
compacted = 對話已換成摘要
shell-empty = 請在 ! 後面寫指令，例如 !git status
shell-failed = 無法執行指令：{ $cause }。
editor-failed = 草稿保持不變：{ $cause }。
diff-none = 本工作階段沒有留下檔案變更
rewind-question = 倒回到「{ $prompt }」之前嗎？
rewind-return = 撤回到「{ $prompt }」的倒回嗎？
rewind-both = 是，檔案和對話
rewind-conversation = 只倒回對話
rewind-files = 只倒回檔案
rewind-saves = 會先儲存一份副本。
rewind-too-old = 當時的檔案已不再保留
rewind-changed = { $count } 個檔案
rewound-both = 檔案和對話已回到「{ $prompt }」之前；/rewind back 可返回
rewound-conversation = 對話已回到「{ $prompt }」之前；/rewind back 可返回
rewound-files = 檔案已回到「{ $prompt }」之前；/rewind back 可返回
undo-nothing = 這個專案沒有可復原的變更
undo-other-session = 上次變更來自另一個工作階段。
undo-overwrites = 之後對 { $paths } 的編輯會被覆寫。
undo-unsure = Collie 無法判斷 { $paths } 是這次執行改的，還是別人改的。
undo-question = 復原「{ $label }」嗎？
undo-done = 已復原「{ $label }」
undo-redone = 已重做「{ $label }」
undo-can-be-undone = { $done }；`collie undo { $id }` 可以撤回這一步
undo-not-kept = 未能保存副本，因此沒有還原：{ $paths }
undo-reinstalled = 這次執行重新安裝了 { $paths }，它保持現狀
undo-other-version = { $path } 的另一個版本（可能是別人的）在 { $place }
undo-declined = 沒有復原任何變更
errand-committed = 已提交 { $text }
errand-pushed = 已推送 { $text }
errand-pull-request = 提取要求位於 { $text }
jobs-none = 本次對話沒有啟動背景工作。
jobs-unknown = 請給出工作編號。/jobs 可列出工作。
jobs-advice = /jobs N 顯示記錄，/jobs stop N 停止工作
jobs-stopped = 工作 { $id } 已停止
jobs-is-running = 執行中
jobs-is-stopped = 已停止
btw-empty = 請把問題寫在 /btw 後面。
copy-nothing = 還沒有可複製的回覆。
copy-nowhere = 這裡沒有剪貼簿。
copy-done = 已複製上一則回覆
copy-asked = 已請終端機複製上一則回覆
context-prompt = 系統提示
context-rules = 指示檔案
context-tools = 工具
context-skills = 技能
context-mcp = MCP 伺服器
context-messages = 訊息
context-results = 呼叫結果
context-share = 約 { $used } / { $room } 個 token；/compact 可釋放一些
context-total = 約 { $used } 個 token；/compact 可釋放一些
cost-requests = 請求
cost-input = 輸入
cost-cache-reads = 快取讀取
cost-cache-writes = 快取寫入
cost-output = 輸出
cost-total = 費用
memory-added = 已記住，編號 { $id }
memory-forgot = 已忘記：{ $text }
memory-needs-id = 請給出記憶的編號，例如 /memory forget 3。
memory-empty = 這裡還沒有記憶；/memory add 內容 可新增
memory-no-match = 沒有符合的記憶
memory-more = 以上是最新的；`collie mem list` 顯示全部

## Sessions

session-farewell = 繼續此工作階段：collie --resume { $id }
session-empty = 本工作階段還沒有任何內容。
session-resumed = 已繼續 { $id }
session-no-other = 這個專案沒有其他工作階段
session-no-match = 本專案沒有其他工作階段符合該 id 或這些詞
session-renamed = 本工作階段現名為「{ $title }」
session-forked = 現在位於 { $copy }；/resume { $original } 可返回。檔案是共用的
session-new = 新的工作階段
session-moved = 在 { $folder } 中工作，該工作階段始於此處
worktree-other-run = 另一個任務正在此資料夾中執行：「{ $task }」
worktree-offer = 改在工作樹中進行嗎？
worktree-hint = /worktree 可在獨立的資料夾中開始工作階段
worktree-entered = 在工作樹 { $name } 中工作，位於 { $folder }
worktree-shared = 太大而未複製，因此與你的簽出目錄共用：{ $paths }
worktree-farewell = 變更位於 { $folder }；`collie worktree home { $name }` 可將其帶回
session-earlier = 更早的內容見 `collie sessions show { $id }`
attached = 已附加 { $name }

## Plain lines

repl-not-sent = 未送出：{ $text }
repl-pasted = 已貼上。可繼續補充，或按 Enter 送出。

## Set-up

setup-title = Collie 需要一個模型才能工作。
setup-nothing-found = 環境變數中沒有金鑰，也沒有 Ollama 或 llama.cpp 伺服器提供模型。
setup-where = 模型在哪裡？
setup-key-found = { $name }（已設定 { $variable }）
setup-server-found = { $name }（執行中，有 { $count } 個模型）
setup-paste = 貼上 API 金鑰
setup-other-server = 其他相容 OpenAI API 的伺服器
setup-whose-key = 是哪家的金鑰？
setup-key = 金鑰（不顯示）
setup-optional-key = 金鑰，如有需要（不顯示）
setup-address = 位址，以 /v1 結尾
setup-list-failed = 無法列出模型：{ $cause }
setup-which-model = 用哪個模型？
setup-more-models = 還有 { $count } 個，可輸入名稱
setup-number-or-name = 編號或名稱
setup-out-of-range = 請輸入 1 到 { $most } 之間的數字。
setup-trying = 正在用一個簡短的請求試用…
setup-answered = { $model } 在 { $time } 內回應
setup-again = 沒有儲存任何內容。請重新選擇，或按 Ctrl-C 離開。
setup-overridden = 已設定 { $variable }，它優先於儲存的值
setup-saved = 已儲存到 { $path }。
setup-saved-key = 已連同金鑰儲存到 { $path }。只有你能讀取該檔案。
setup-saved-keyring = 已儲存到 { $path }。金鑰存放在系統鑰匙圈中。
import-found = 可以從你的其他工具匯入以下內容：
import-left = 以下內容無法匯入：
import-ask = 匯入這些內容，並允許其中的掛鉤執行嗎？
import-done = 已匯入。
import-later = 之後可以用 `collie import` 匯入。
setup-memory-title = Collie 依關鍵字尋找記憶；裝上一個小模型後還能依語意尋找。
setup-memory-offer = 現在下載該模型（{ $size } MB）嗎？y 或 n
setup-memory-later = 之後可用 `collie mem reembed` 取得。
setup-memory-ready = 記憶模型已就緒。先前的記憶可用 `collie mem reembed` 加入。
setup-farewell = 在專案中執行 `collie` 即可開始。
