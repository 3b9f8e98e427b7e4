/**
 * Words that shape a question but name no subject. A word that means something in English or in code
 * (die, war, con, os) is left out of the other languages' lists.
 * @module
 */
import { fold } from './words.js';

const BY_LANGUAGE = {
  english: `a about an and any are as at be been but by can could did do does for from had has have how i if in
    into is it its me my of on or our s should so t than that the their them then there these they this to
    was we were what when where which who why will with would you your`,
  french:
    'au aux avec ce dans de des du elle en est et il je l la le les où pas que quel quelle qui sont un une',
  german: 'auf das dem den der ein eine einen für ich im ist kann nicht sind und von warum wie wird wo zu',
  iberian: 'al como cuál cuándo da dónde el es las lo los para por qué se um uma una y',
  italian: 'che della di gli si',
  russian: 'в где для и из как какой когда ли на не о от по почему с у что это я',
  arabic: 'أين إلى على عن في كيف ما ماذا متى من هل هو هي',
  hindi: 'और का की के कैसे को क्या क्यों पर में से है हैं',
};

export const STOP_WORDS: ReadonlySet<string> = new Set(
  fold(Object.values(BY_LANGUAGE).join(' ')).split(/\s+/),
);

/** The same in Chinese, Japanese and Thai, where they stand inside a run of characters. */
export const STOP_SEQUENCES =
  /为什么|什么|什麼|怎么|怎麼|如何|[的了吗嗎呢是]|ですか?|ますか?|[はをがの]|อย่างไร|อะไร/u;
