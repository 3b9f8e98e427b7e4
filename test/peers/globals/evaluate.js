// Names no web global, so in a thread each is loaded when the expression first touches it.
const evaluate = (expression) => new Function(`return (${expression})`)();

export async function outcome(expression) {
  try {
    return { value: await evaluate(expression) };
  } catch (error) {
    return { thrown: error.name };
  }
}

export const run = evaluate;
