import Ajv from 'ajv';

const SCHEMA = {
  $id: 'https://example.com/order.json',
  type: 'object',
  required: ['id', 'lines'],
  additionalProperties: false,
  properties: {
    id: { type: 'string', pattern: '^\\p{Lu}-\\d+$' },
    lines: { type: 'array', uniqueItems: true, items: { $ref: '#/definitions/line' } },
  },
  definitions: { line: { type: 'object', properties: { count: { type: 'integer', minimum: 1 } } } },
};

export function answer() {
  const validate = new Ajv({ allErrors: true }).compile(SCHEMA);
  const orders = [
    { id: 'Ä-1', lines: [{ count: 2 }] },
    { id: 'a', lines: [{ count: 0 }, { count: 0 }], extra: 1 },
  ];
  return orders.map((order) => [validate(order), validate.errors]);
}

const early = answer();

export const atTopLevel = () => early;
