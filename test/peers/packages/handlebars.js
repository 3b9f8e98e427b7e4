import Handlebars from 'handlebars';

const INVOICE = `Dear {{customer.name}},
{{#each lines as |line index|}}
  {{index}}. {{> line}}{{#if @last}}.{{else}},{{/if}}
{{/each}}
{{#unless paid}}{{{notice}}}{{/unless}}`;

export function answer() {
  const handlebars = Handlebars.create();
  handlebars.registerHelper('money', (cents) => (cents / 100).toFixed(2));
  handlebars.registerPartial('line', '{{title}}: {{money cents}}');
  return handlebars.compile(INVOICE)({
    customer: { name: 'Tea & <Co>' },
    lines: [
      { title: 'Sencha', cents: 1250 },
      { title: 'Pot', cents: 3999 },
    ],
    notice: '<b>due</b>',
  });
}

const early = answer();

export const atTopLevel = () => early;
