echo "$1" >> list.txt
cat <<JSON
{"messages": [
  {"role": "user", "content": "Add $1 to the list."},
  {"role": "assistant", "reasoning_content": "One line will do.", "tool_calls": [
    {"id": "1", "function": {"name": "append", "arguments": "{\"line\": \"$1\", \"weight\": NaN}"}}]},
  {"role": "tool", "tool_call_id": "1", "content": "done"},
  {"role": "assistant", "content": "I added $1, in a $TONE way."}
], "usage": {"prompt_tokens": 20, "completion_tokens": 9}}
JSON
