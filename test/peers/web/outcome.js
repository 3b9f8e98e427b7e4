/** What `attempt` gives, or the name of what it throws. Only errors whose code is the same on every Node show it. */
export async function outcomeOf(attempt, ...fields) {
  try {
    return (await attempt()) ?? null;
  } catch (error) {
    return ['threw', error.name, ...fields.map((field) => error[field] ?? null)];
  }
}

export function outcomesOf(attempts, ...fields) {
  return Promise.all(attempts.map((attempt) => outcomeOf(attempt, ...fields)));
}

export async function chunksOf(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}
