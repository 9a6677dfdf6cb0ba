import { fillFromReply } from './ask-model.js';

it('takes only values that stand in the page', () => {
  const reading = { fields: {}, foundBy: {} };
  const rules = [{ name: 'price', type: 'number' }, { name: 'seller' }, { name: 'colour' }];
  const reply = 'Here:\n```json\n{"price": "¥1,299", "seller": "Nobody", "colour": null}\n```';
  fillFromReply(reading, rules, { reply, pageText: 'Yours for ¥ 1,299', clock: { nowMs: 0 } });
  expect(reading).toEqual({ fields: { price: 1299 }, foundBy: { price: 'model' } });
});
