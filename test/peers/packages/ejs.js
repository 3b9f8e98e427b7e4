import ejs from 'ejs';

const LIST =
  '<% for (const item of items) { -%>\n<li><%= item %> <%- include("price", { cents: 5 }) %></li>\n<% } -%>';

export async function answer() {
  const includer = () => ({ template: '<%= cents / 100 %>' });
  return [
    ejs.render(LIST.replace('include("price", { cents: 5 })', 'item'), { items: ['<a>', 'b'] }),
    ejs.render(LIST, { items: ['c'] }, { includer }),
    await ejs.render('<%= await later %>', { later: Promise.resolve(1) }, { async: true }),
  ];
}

const early = await answer();

export const atTopLevel = () => early;
