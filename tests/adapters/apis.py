"""The wire formats of three APIs, to and from the messages of chat completions.

Every reply reads 1,000 tokens and writes 10. On the two native APIs it also reasons, in a form
that must come back unchanged, and 900 of the tokens read are cached.
"""

import json

REASONING = "sealed-reasoning"


def _write_chat(request, message):
    calls = message.get("tool_calls", [])
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    body = {"id": "scripted", "created": 0, "model": "scripted"}
    body["usage"] = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1010}
    if not request.get("stream"):
        return body | {"object": "chat.completion", "choices": [choice | {"message": message}]}
    delta = message | {"tool_calls": [{**call, "index": n} for n, call in enumerate(calls)]}
    chunk = body | {"object": "chat.completion.chunk", "choices": [choice | {"delta": delta}]}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


def _text(content):
    return content if isinstance(content, str) else "".join(b.get("text", "") for b in content)


def _read_chat(request):
    messages = request["messages"]
    return [m | {"content": _text(m["content"])} if m.get("content") else m for m in messages]


def _read_responses(request):
    messages = []
    for item in request["input"]:
        if item.get("type") == "function_call_output":
            messages.append({"role": "tool", "content": _text(item["output"])})
        elif "role" in item:
            messages.append({"role": item["role"], "content": _text(item["content"])})
    return messages


def _write_responses(request, message):
    turn = len(request["input"])
    text = {"type": "output_text", "text": message["content"], "annotations": []}
    output = [
        {"type": "reasoning", "id": f"rs_{turn}", "summary": [], "encrypted_content": REASONING},
        {"type": "message", "id": f"msg_{turn}", "role": "assistant", "content": [text]},
    ]
    for n, call in enumerate(message.get("tool_calls", [])):
        ids = {"id": f"fc_{turn}_{n}", "call_id": f"{call['id']}_{turn}"}
        namespace, _, name = call["function"]["name"].rpartition(".")
        function = call["function"] | ({"namespace": namespace, "name": name} if namespace else {})
        output.append({"type": "function_call", **ids, **function})
    usage = {"input_tokens": 1000, "output_tokens": 10, "total_tokens": 1010}
    usage["input_tokens_details"] = {"cached_tokens": 900}
    usage["output_tokens_details"] = {"reasoning_tokens": 4}
    head = {"id": f"resp_{turn}", "object": "response", "created_at": 0, "status": "completed"}
    response = head | {"model": request["model"], "output": output, "usage": usage}
    if not request.get("stream"):
        return response
    events = [{"type": "response.output_item.done", "item": item} for item in output]
    return _stream([*events, {"type": "response.completed", "response": response}])


def _stream(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _read_anthropic(request):
    messages = [{"role": "system", "content": _text(request["system"])}]
    for message in request["messages"]:
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                messages.append({"role": "tool", "content": _text(block["content"])})
            elif block["type"] == "text":
                messages.append({"role": message["role"], "content": block["text"]})
    return messages


def _write_anthropic(request, message):
    """Each block, as it starts in a stream, with the change that completes it."""
    assert request["stream"]
    turn, calls = len(request["messages"]), message.get("tool_calls", [])
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": ""}
    blocks = [
        (thinking, {"type": "signature_delta", "signature": REASONING}),
        ({"type": "text", "text": ""}, {"type": "text_delta", "text": message["content"]}),
    ]
    for call in calls:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        start = {"type": "tool_use", "id": f"{call['id']}_{turn}", "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": arguments}))
    usage = {"input_tokens": 40, "output_tokens": 1}
    usage |= {"cache_read_input_tokens": 900, "cache_creation_input_tokens": 60}
    head = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": request["model"]}
    events = [{"type": "message_start", "message": head | {"content": [], "usage": usage}}]
    for index, (start, delta) in enumerate(blocks):
        events += [
            {"type": "content_block_start", "index": index, "content_block": start},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"stop_reason": "tool_use" if calls else "end_turn"}
    events += [{"type": "message_delta", "delta": ending, "usage": {"output_tokens": 10}}]
    return _stream([*events, {"type": "message_stop"}])


BY_PATH = {
    "/v1/chat/completions": (_read_chat, _write_chat),
    "/v1/responses": (_read_responses, _write_responses),
    "/v1/messages": (_read_anthropic, _write_anthropic),
}
