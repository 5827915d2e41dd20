def call_api(prompt, options, context):
    output = f"{prompt} ({context['vars']['count']}){options['config']['ending']}"
    return {"output": output, "tokenUsage": {"prompt": 3, "completion": 4, "total": 7}}


async def call_later(prompt, options, context):
    return {"output": {"length": len(prompt), "topic": context["vars"]["topic"]}}
