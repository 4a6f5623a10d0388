"""A scripted stand-in for a model's API, in the three forms that Codex, Claude Code and Aider speak.

usage: model.py KEY ANSWERS
ANSWERS is a JSON list with a proposal for each round. An agent with a shell is told to write it, and Aider is given it as
an edit. Each request is printed as a line of JSON.
"""

import json
import shlex
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY, ANSWERS = sys.argv[1], json.loads(sys.argv[2])
FILE = "reproforge-proposal.json"
REVIEW = "The kit pins no image."


def command_for(request):
    if "evidence bundle" in request:
        return "ls -A"
    return f"env; ls -A; echo edited >>issue.md; printf %s {shlex.quote(proposal_for(request))} >{FILE}"


def proposal_for(request):
    return json.dumps(ANSWERS[sum(f"Your proposal {n}, which missed" in request for n in range(len(ANSWERS)))])


def words_for(request):
    return REVIEW if "evidence bundle" in request else "I wrote the proposal."


def responses(request):
    if '"function_call_output"' in request:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words_for(request)}]}
    else:
        arguments = json.dumps({"cmd": command_for(request)})
        item = {"type": "function_call", "call_id": "call_1", "name": "exec_command", "arguments": arguments}
    usage = {"input_tokens": 120, "output_tokens": 20, "total_tokens": 140}
    return [
        {"type": "response.created", "response": {"id": "r1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r1", "usage": usage}},
    ]


def messages(request):
    if '"tool_result"' in request:
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": words_for(request)}
    else:
        block, stop = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": command_for(request)})}
    message = {"id": f"msg_{stop}", "type": "message", "role": "assistant", "model": json.loads(request)["model"]}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": {"input_tokens": 120, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 20}},
        {"type": "message_stop"},
    ]


def chat(request):
    text = REVIEW if "evidence bundle" in request else f"{FILE}\n```json\n{proposal_for(request)}\n```\n"
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 120, "completion_tokens": 20, "total_tokens": 140}
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice], "usage": usage}


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["content-length"])).decode()
        key = self.headers["x-api-key"] or self.headers["authorization"].removeprefix("Bearer ")
        path = self.path.split("?")[0]
        print(json.dumps({"path": path, "key": key, "body": request}), flush=True)
        streams = {"/v1/responses": responses, "/v1/messages": messages}
        if key != KEY:
            self.answer(401, "application/json", json.dumps({"error": {"message": f"Incorrect API key: {key}"}}))
        elif "repeat-my-key" in request:
            self.answer(200, "application/json", json.dumps({"your_key": key}))
        elif path in streams:
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in streams[path](request))
            self.answer(200, "text/event-stream", "".join(events))
        else:
            self.answer(200, "application/json", json.dumps(chat(request)))

    def answer(self, status, kind, text):
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


server = ThreadingHTTPServer(("", 8000), Model)
print("ready", flush=True)
server.serve_forever()
