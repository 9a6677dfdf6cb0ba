/** Each digit and unit, with its traditional and its financial forms. */
const DIGITS = ['零〇', '一壹', '二两兩贰貳', '三叁參', '四肆', '五伍', '六陆陸', '七柒', '八捌', '九玖'];
const UNITS: Record<string, string> = { 拾: '十', 佰: '百', 仟: '千', 點: '点' };
const DIGIT = `[${DIGITS.join('')}]`;
const PART = `(?:${DIGIT}|[\\d十拾百佰千仟万萬亿億])`;
const RUN = new RegExp(`(?:${DIGIT}|[\\d十拾])${PART}{0,40}(?:[点點]${DIGIT}{1,12}[万萬亿億]{0,2})?`, 'gu');
const WRITTEN_OUT = new RegExp(`${DIGIT}|^[十拾]`, 'u');
/** Numerals also stand in names and idioms (三星, 十分, 一口价), so one counts only before a measure word or no word. */
const MEASURED =
  /^(?:[多余餘]?(?:[元圆圓块塊个個件人名位次条條篇台辆輛家份张張本套只部页頁岁歲年天度米克吨噸斤倍票字]|[美欧歐日港]元|公[里斤]|平方?米|小[时時]|分[钟鐘]|以[上下])|[多余餘整起]?(?!\p{L}))/u;
/** What may come before a short one, which may otherwise end a word (统一, 周五, 双十一). */
const LED = /(?:^|\P{Script=Han}|[共约約为為价價剩余餘有仅僅第达達近计計满滿负負币幣]|零下|分之)$/u;
/** 三千一件 may be 3,100 pieces or 3,000 apiece. */
const APIECE = /[百千万萬]一(?![元圆圓块塊])\p{L}/u;

/** Puts figures in the place of Chinese digits, and keeps the units: 两万五 is 2万5. */
export const withFigures = (text: string): string =>
  text.replace(
    /./gu,
    (one) => UNITS[one] ?? String(DIGITS.findIndex((forms) => forms.includes(one))).replace('-1', one),
  );

/** Undefined for what is no one number, such as 三四千 (three or four thousand). */
function figuresOf(numeral: string): string | undefined {
  const [whole, fraction] = withFigures(numeral).split('点') as [string, string?];
  if (/^\d+$/.test(whole)) {
    const isNumber = whole.length === 1 || /[零〇]/.test(numeral) || whole.length > 3;
    return isNumber && !/\d/.test(numeral) ? whole + (fraction ? `.${fraction}` : '') : undefined;
  }
  if (new RegExp(`(?![零〇])${DIGIT}(?:${DIGIT}|\\d)|\\d${DIGIT}`, 'u').test(numeral.split(/[点點]/)[0]!))
    return undefined;
  const spelled = whole.replace(/(?<![1-9])十/g, '1十').replace(/(?<=\D)0(?=\d)/g, '零');
  return fraction ? `${spelled.replace(/(?<=\D)$/, '0')}.${fraction}` : spelled;
}

/** The text with its first number in figures, if that is written in Chinese characters. */
export function withFirstNumeral(text: string): string {
  const firstFigure = text.search(/\d/);
  for (const { 0: numeral, index } of text.matchAll(RUN)) {
    if (firstFigure >= 0 && index > firstFigure) break;
    const end = index + numeral.length;
    const [before, after] = [text.slice(Math.max(0, index - 2), index), text.slice(end, end + 8)];
    const figures = WRITTEN_OUT.test(numeral) && MEASURED.test(after) && figuresOf(numeral);
    if (!figures || APIECE.test(numeral.slice(-2) + after.slice(0, 1))) continue;
    // A short one yields to figures further on, as in 一件 ¥199.
    const isLong = /.[十拾百佰千仟万萬亿億]/.test(numeral);
    if (isLong || (firstFigure < 0 && LED.test(before))) return text.slice(0, index) + figures + text.slice(end);
  }
  return text;
}
