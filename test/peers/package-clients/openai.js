import OpenAI from 'openai';

export async function answer(origin) {
  const openai = new OpenAI({ apiKey: 'key', baseURL: `${origin}/v1` });
  const request = { model: 'small', messages: [{ role: 'user', content: 'héllo' }] };
  const streamed = [];
  for await (const chunk of await openai.chat.completions.create({ ...request, stream: true }))
    streamed.push(chunk.choices[0].delta.content);
  return [
    await openai.chat.completions.create(request),
    streamed,
    await openai.models
      .retrieve('missing')
      .catch((error) => [error instanceof OpenAI.NotFoundError, error.message]),
  ];
}
