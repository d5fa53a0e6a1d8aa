# shellcheck shell=sh
# An MCP server whose effects can be counted: `send` adds its `text` to the file $1, as a line.
# It answers after $2 seconds, and never if the text is `hang`.
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
    id=${line#*\"id\":}
    id=${id%%,*}
    text=${line#*\"text\":\"}
    text=${text%%\"*}
    case $line in
    *'"initialize"'*)
        reply '{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"n","version":"1"}}'
        ;;
    *'"tools/list"'*) reply '{"tools":[{"name":"send","description":"Sends.","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*)
        sleep "$2"
        echo "$text" >>"$1"
        sleep "$2"
        [ "$text" = hang ] || reply '{"content":[{"type":"text","text":"sent '"$text"'"}]}'
        ;;
    esac
done
