import { wholeTtlMs, type BulkOperation, type Operation } from './operations.js';

/**
 * Applies a list of operations in order, and answers each.
 * KEYS: the newer and the older generation of claims, then the key of each operation that is not a claim.
 * ARGV: the size of a generation, how long these claims must be kept, their number and their keys, then each
 * operation's kind and arguments. Claims are read and stored together, because each call to Redis costs a microsecond.
 */
const SCRIPT = `
local call, KEYS, ARGV = redis.call, KEYS, ARGV
local newer, older, generationSize, claims = KEYS[1], KEYS[2], tonumber(ARGV[1]), nil
local time = call('TIME')
local now = time[1] * 1000 + time[2] / 1000
local function exact(number) return string.format('%.17g', number) end
local function keep(key, ttl)
  if call('PTTL', key) < tonumber(ttl) then call('PEXPIRE', key, ttl) end
end
local fresh, unstored = {}, {}
local function storeFresh()
  if #unstored > 0 then call('HSET', newer, unpack(unstored)) end
  unstored = {}
end
local function storeClaim(key, claim)
  claims = claims or call('HLEN', newer)
  if claims >= generationSize then
    storeFresh()
    keep(newer, ARGV[2])
    call('UNLINK', older)
    call('RENAME', newer, older)
    claims = 0
  end
  claims = claims + 1
  fresh[key] = claim
  unstored[#unstored + 1] = key
  unstored[#unstored + 1] = claim
end
local claimed = tonumber(ARGV[3])
local inNewer = claimed > 0 and call('HMGET', newer, unpack(ARGV, 4, 3 + claimed))
local inOlder = claimed > 0 and call('HMGET', older, unpack(ARGV, 4, 3 + claimed))
local function countSlots(key)
  call('ZREMRANGEBYSCORE', key, '-inf', exact(now))
  return call('ZCARD', key)
end

local answers, k, n, i, last = {}, 2, 0, 4 + claimed, #ARGV
while i <= last do
  local kind, a, b, c = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
  local answer = false
  if kind == 'claim' or kind == 'reclaim' then
    n = n + 1
    local key = ARGV[3 + n]
    local held = kind == 'claim' and (fresh[key] or inNewer[n] or inOlder[n])
    local gap = held and string.find(held, ' ', 1, true)
    if held and tonumber(string.sub(held, 1, gap - 1)) > tonumber(b) then
      answer = string.sub(held, gap + 1)
    else
      storeClaim(key, a)
    end
    i = i + 3
  else
    k = k + 1
    local key = KEYS[k]
    if kind == 'set' then
      call('SET', key, a, 'PX', b)
      i = i + 3
    elseif kind == 'delete' then
      call('DEL', key)
      i = i + 1
    elseif kind == 'get' then
      answer = call('GET', key)
      i = i + 1
    elseif kind == 'getField' then
      answer = call('HGET', key, a)
      i = i + 2
    elseif kind == 'setIfAbsent' then
      answer = call('SET', key, a, 'PX', b, 'NX') and 1
      i = i + 3
    elseif kind == 'add' then
      answer = exact((tonumber(call('GET', key)) or 0) + a)
      call('SET', key, answer, 'PX', b)
      i = i + 3
    elseif kind == 'takeTurn' then
      local wait = math.max(0, (tonumber(call('GET', key)) or 0) - now)
      if wait <= tonumber(b) then
        call('SET', key, exact(now + wait + a), 'PX', exact(math.ceil(math.min(wait + a, 1e12)) + 1000))
      end
      answer = exact(wait)
      i = i + 3
    elseif kind == 'takeSlot' then
      if countSlots(key) < tonumber(b) or call('ZSCORE', key, a) then
        call('ZADD', key, exact(now + c), a)
        keep(key, c)
        answer = 1
      end
      i = i + 4
    elseif kind == 'freeSlot' then
      call('ZREM', key, a)
      i = i + 2
    else
      answer = countSlots(key)
      i = i + 1
    end
  end
  answers[#answers + 1] = answer
end
storeFresh()
if claims then keep(newer, ARGV[2]) end
return answers`;

const FORMAT = 1;
/** Claims are judged by their claimants' time, so they are kept long enough for a backlog to meet them. */
const BACKLOG_MS = 7 * 24 * 3600_000;

/** ioredis makes one string of a command, and a much longer one would outlive the young generation. */
const COMMAND_LENGTH = 48_000;

/** The braces put all of a script's keys in one cluster slot. */
export function keyPrefixOf(namespace: string): string {
  return `{${namespace}}:${FORMAT}:`;
}

export type Command = [name: string, args: string[]];

/** These go round the script, which would copy every value twice. */
export function isBulk(operation: Operation): operation is BulkOperation {
  return operation.kind === 'setFields' || operation.kind === 'deleteFields';
}

export function bulkCommands(prefix: string, operation: BulkOperation): Command[] {
  const key = `${prefix}fields:${operation.key}`;
  if (operation.kind === 'deleteFields') return [['hdel', [key].concat(operation.names)]];
  const commands: Command[] = [];
  let room = -1;
  for (const [name, value] of operation.fields) {
    if ((room -= value.length) < 0) {
      commands.push(['hset', [key]]);
      room = COMMAND_LENGTH - value.length;
    }
    commands.at(-1)![1].push(name, value);
  }
  return [...commands, ['pexpire', [key, `${wholeTtlMs(operation.ttlMs)}`]]];
}

/**
 * One EVAL. The script's text goes with each, which costs little for a batch: there is no NOSCRIPT to
 * recover from, and so no resend that could overtake a later batch.
 */
export function scriptCommand(prefix: string, maxClaims: number, operations: readonly Operation[]): Command {
  const keys = [`${prefix}claims:newer`, `${prefix}claims:older`];
  const claimKeys: string[] = [];
  const values: string[] = [];
  let longestClaimMs = 0;
  for (const operation of operations) {
    values.push(operation.kind);
    switch (operation.kind) {
      case 'claim':
      case 'reclaim': {
        const { key, holder, atMs, untilMs } = operation.claim;
        claimKeys.push(key);
        values.push(`${untilMs} ${holder}`, `${atMs}`);
        if (untilMs - atMs > longestClaimMs) longestClaimMs = untilMs - atMs;
        break;
      }
      case 'set':
      case 'setIfAbsent':
        keys.push(`${prefix}value:${operation.entry.key}`);
        values.push(operation.entry.value, `${wholeTtlMs(operation.entry.ttlMs)}`);
        break;
      case 'get':
      case 'delete':
        keys.push(`${prefix}value:${operation.key}`);
        break;
      case 'getField':
        keys.push(`${prefix}fields:${operation.key}`);
        values.push(operation.name);
        break;
      case 'add':
        keys.push(`${prefix}value:${operation.key}`);
        values.push(`${operation.amount}`, `${wholeTtlMs(operation.ttlMs)}`);
        break;
      case 'takeTurn':
        keys.push(`${prefix}turn:${operation.key}`);
        values.push(`${operation.intervalMs}`, `${operation.maxWaitMs}`);
        break;
      case 'takeSlot':
        keys.push(`${prefix}slots:${operation.key}`);
        values.push(operation.holder, `${operation.limit}`, `${wholeTtlMs(operation.ttlMs)}`);
        break;
      case 'freeSlot':
        keys.push(`${prefix}slots:${operation.key}`);
        values.push(operation.holder);
        break;
      case 'countSlots':
        keys.push(`${prefix}slots:${operation.key}`);
    }
  }
  const head = [`${maxClaims}`, `${wholeTtlMs(longestClaimMs + BACKLOG_MS)}`, `${claimKeys.length}`];
  return ['eval', [SCRIPT, `${keys.length}`].concat(keys, head, claimKeys, values)];
}
