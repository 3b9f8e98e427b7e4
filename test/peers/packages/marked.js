import { marked } from 'marked';

const NOTES = `# Release *2.0* — “Größe”

- [x] tables & <b>html</b>
- [ ] a [link](https://example.com/a b "title") and www.example.com
  1. nested \`code\`

| plan | price |
| :--- | ----: |
| ~~free~~ | **12 €** |

> quoted
> ![logo](/é.png)

~~~js
const a = 1 < 2;
~~~
`;

export const answer = () => marked.parse(NOTES);

const early = answer();

export const atTopLevel = () => early;
