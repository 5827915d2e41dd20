"""Sample media, and the script of a mock server that supports every route and capability."""

import io
import json
import wave
from base64 import b64decode, b64encode

from PIL import Image

from tests.support import protocols
from tests.support.server import USAGE, Response, answer, call, calling, whole


def png(colour="red", side=8):
    """Return a square PNG image of one colour."""
    buffer = io.BytesIO()
    Image.new("RGB", (side, side), colour).save(buffer, "PNG")
    return buffer.getvalue()


def wav(frames=80):
    """Return a short mono WAV file."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(b"\1\0" * frames)
    return buffer.getvalue()


def picture(content):
    """Return an image route's response that carries `content`."""
    return whole({"data": [{"b64_json": b64encode(content).decode()}]})


def sound(content, content_type="audio/wav"):
    """Return the speech route's response that carries `content`."""
    return Response([content], content_type=content_type)


def capable(request):
    """Answer `request` as a server would that uses everything it is sent."""
    body = request.body
    if protocols.api_of(request) in ("anthropic", "gemini"):
        return protocols.Reply("Hello")(request)
    match request.path.partition("?")[0].removeprefix("/v1/"):
        case "embeddings":
            texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
            return whole(
                {
                    "data": [{"embedding": [len(text), 0.5]} for text in texts],
                    "usage": {"prompt_tokens": 4},
                }
            )
        case "responses":
            output = [
                {
                    "type": "message",
                    "content": [{"type": "output_text", "text": f"You said {body['input']}"}],
                }
            ]
            return whole({"output": output, "usage": {"input_tokens": 5, "output_tokens": 3}})
        case "images/generations":
            return picture(png())
        case "images/edits":
            return picture(body["image"])
        case "audio/transcriptions":
            return whole({"text": " The weather is sunny today."})
        case "audio/speech":
            return sound(wav())
    return _chat(request)


def _chat(request):
    """Answer a chat request in the way that the probe which sent it looks for."""
    body = request.body
    prompt = request.prompt
    if isinstance(prompt, list) and "input_audio" in prompt[-1]:
        return "It is sunny."
    if isinstance(prompt, list):
        encoded_image = prompt[-1]["image_url"]["url"].partition(",")[2]
        pixel = Image.open(io.BytesIO(b64decode(encoded_image))).getpixel((0, 0))
        return ("Red.", "Green.", "Blue.")[pixel.index(max(pixel))]
    if body.get("tools"):
        return calling(
            request, [call("get_weather", city=city) for city in ("Oslo", "Lima") if city in prompt]
        )
    if response_format := body.get("response_format"):
        return json.dumps({"zq": "k7"} if "json_schema" in response_format else {"colour": "red"})
    if body.get("max_tokens") == 5:
        return answer(request, "1, 2,", "length")
    if "reasoning_effort" in body:
        return "<think>Hm.</think>102"
    if body.get("logprobs"):
        return whole(
            {
                "choices": [{"message": {"content": "Hi"}, "logprobs": {"content": [{}]}}],
                "usage": USAGE,
            }
        )
    reply = f"You said {prompt}"
    if "stop" in body:
        return reply.partition(body["stop"][0])[0]
    return reply
