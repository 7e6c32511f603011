"""The real model, used when SUPPORT_MODEL names one. The OpenAI SDK reads its usual variables."""

import functools
import os

from shipworthy import Reply, Unavailable, Usage

MODEL = os.environ.get("SUPPORT_MODEL")

if MODEL:
    import openai

    client = functools.cache(openai.AsyncOpenAI)


async def complete(system, user):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    try:
        response = await client().chat.completions.create(
            model=MODEL, messages=messages, response_format={"type": "json_object"}
        )
    except openai.OpenAIError as error:
        # An outage is missing evidence. Any other exception would count as a wrong answer.
        advice = "The model did not answer. Check SUPPORT_MODEL, OPENAI_API_KEY and the provider."
        raise Unavailable(str(error), advice=advice) from error
    usage = Usage(response.usage.prompt_tokens, response.usage.completion_tokens, model=MODEL)
    return Reply(response.choices[0].message.content, usage=[usage])
