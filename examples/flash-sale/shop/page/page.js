// The page knows only its customer's pass. Whatever it shows becomes a text node.
const POLL_MS = 500;
const PURCHASES = { sold: 'It is yours.', 'sold-out': 'Sold out.', 'already-bought': 'One per customer.' };
const PROPOSALS = { 'orders.cancel': 'Cancel', 'orders.refund': 'Refund' };
const CARDS = {
  approved: 'Confirmed. Working on it…',
  done: 'Done.',
  failed: 'This could not be done.',
  rejected: 'You kept the order.',
  expired: 'This offer has run out.',
  withdrawn: 'This offer was withdrawn.',
};
const UNDER_WAY = ['accepted', 'running', 'waiting'];

const pass = location.hash.slice(1);
const $ = (selector) => document.querySelector(selector);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function call(action, body = {}) {
  const headers = { authorization: `Bearer ${pass}` };
  const response = await fetch(`/api/${action}`, { method: 'POST', headers, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Whether the shop took it. */
async function act(action, body) {
  const problem = await call(action, { ...body, requestId: crypto.randomUUID() }).then(
    () => '',
    ({ message }) => message,
  );
  $('#problem').textContent = problem;
  return problem === '';
}

const button = (label, action, body) => element('button', { onclick: () => act(action, body) }, label);
const titled = (title, detail) => element('div', {}, title, element('small', {}, detail));

/** A card's words come from the call and the shop's tables, and none from the model. */
function card({ id, toolId, orderId, status }, orders) {
  const { title, price } = orders.find((order) => order.id === orderId);
  const choice = (label, decision) => button(label, 'decide', { cardId: id, decision });
  const foot =
    status === 'pending' ? [choice('Confirm', 'approve'), choice('Keep the order', 'reject')] : [CARDS[status]];
  return element('article', { id }, titled(`${PROPOSALS[toolId]} order ${orderId}?`, `${title}, $${price}`), ...foot);
}

function turn({ text, status, reply, cards }, orders) {
  const otherwise = UNDER_WAY.includes(status) ? '…' : 'Sorry, we could not answer that. Please try again.';
  return [
    element('p', { className: 'customer' }, text),
    element('p', { className: 'reply' }, reply ?? otherwise),
    ...cards.map((one) => card(one, orders)),
  ];
}

function offer({ id, title, merchant, price, remaining }) {
  const about = titled(title, `${merchant}, $${price}, ${remaining} left`);
  return element('li', {}, about, button('Buy', 'buy', { couponId: id }));
}

const order = ({ id, title, price, status }) => element('li', {}, titled(`Order ${id}`, `${title}, $${price}`), status);

/** Leaves an unchanged list alone, so that it keeps its focus and scroll position. */
function fill(selector, children) {
  const list = $(selector);
  if (list.children.length === children.length && children.every((child, at) => child.isEqualNode(list.children[at])))
    return;
  list.replaceChildren(...children);
  list.scrollTop = list.scrollHeight;
}

function show({ customerId, modelLabel, offers, orders, purchase, turns }) {
  $('#customer').textContent = `Signed in as ${customerId}`;
  $('#model').textContent = modelLabel;
  $('#purchase').textContent = PURCHASES[purchase?.outcome] ?? '';
  fill('#offers', offers.map(offer));
  fill('#orders', orders.map(order));
  fill(
    '#turns',
    turns.flatMap((one) => turn(one, orders)),
  );
}

$('form').onsubmit = async (event) => {
  event.preventDefault();
  const text = $('input').value;
  $('input').value = '';
  if (!(await act('say', { text }))) $('input').value ||= text;
};
addEventListener('hashchange', () => location.reload());

for (let failing = false; ; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
  try {
    show(await call('state'));
    if (failing) $('#problem').textContent = '';
    failing = false;
  } catch ({ message }) {
    $('#problem').textContent = message;
    failing = true;
  }
}
