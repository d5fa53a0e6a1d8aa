# shellcheck shell=sh
# An MCP server whose one tool has an effect, and then never answers the first time.
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
    id=${line#*\"id\":}
    id=${id%%,*}
    case $line in
    *'"initialize"'*)
        reply '{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"n","version":"1"}}'
        ;;
    *'"tools/list"'*) reply '{"tools":[{"name":"send","description":"Sends.","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*)
        if [ -e "$1" ]; then reply '{"content":[{"type":"text","text":"sent"}]}'; fi
        echo sent >>"$1"
        ;;
    esac
done
