import type { Settings } from '#config';
import { grantFor, isOffered, kindOf, type Addressed, type Flow, type Offer, type Run, type Snapshot } from '#flows';
import { countAwards, offeredFlows, type Ledger, type OpenAwards } from '#ledger';
import {
  Auction,
  availabilityOf,
  bidOf,
  isCapable,
  matchOf,
  preferring,
  type Bid,
  type Candidate,
  type Fit,
  type InvitedTask,
  type Member,
  type MessageCounts,
  type ResourceState,
  type Standings,
} from '#team';
import type { Gates } from '../gates.js';
import type { Bidding } from './bidding.js';

export interface RoundContext {
  ledger: Ledger;
  settings: Settings;
  gates: Gates;
  bidding: Bidding;
  members: readonly Member[];
  /** Rounds add what they award, so that the next one sees it. */
  awards: OpenAwards[];
  standings: Standings;
  stateOf(resource: string): ResourceState;
  /** Hosts that started with the router have had time to be heard. */
  isSettled: boolean;
}

type OfferedRun = Run & { offer: Offer };
type Task = Snapshot & { run: OfferedRun };
type Bidder = Candidate & { member: Member };

export function offeredRuns(flow: Flow, kind: string): OfferedRun[] {
  return flow.runs.filter(isOffered).filter((run) => kindOf(flow, run) === kind);
}

/** One round for the oldest tasks of one kind: as many as the invited agents have room for. */
export class Round {
  private readonly startedAt = Date.now();
  private readonly run: OfferedRun;
  private readonly capable: Member[];
  private readonly present: Member[];
  private readonly bidders: Bidder[];
  private readonly auction: Auction<Bidder>;

  constructor(
    private readonly context: RoundContext,
    private readonly kind: string,
    private readonly oldest: Flow,
  ) {
    const { members, gates, bidding, awards, standings, settings } = context;
    const run = (this.run = offeredRuns(oldest, kind)[0]!);
    const { need, from, passed = [], failed = [], unfit = [] } = run.offer;
    const eventType = from === undefined ? oldest.event.eventType : undefined;
    this.capable = members.filter(
      (member) => member.agent !== from && !unfit.includes(member.agent) && isCapable(member, need, eventType),
    );
    this.present = this.capable.filter(({ agent, inboxes }) => inboxes.length > 0 && gates.isAgentOpen(agent));
    const unasked = preferring(this.present, ({ agent }) => !passed.includes(agent));
    const responsive = preferring(unasked, (member) => !bidding.isQuiet(member));
    const untried = preferring(responsive, ({ agent }) => !failed.includes(agent));
    const toBidder = (member: Member): Bidder => ({
      member,
      agent: member.agent,
      capacity: member.concurrency,
      load: member.running + countAwards(awards, member.agent),
      held: countAwards(awards, member.agent, need.capabilities[0]),
    });
    this.bidders = unasked.filter((member) => untried.includes(member) || bidding.isQuiet(member)).map(toBidder);
    this.auction = new Auction(
      this.bidders.filter(({ member }) => untried.includes(member)),
      standings,
      {
        capabilities: need.capabilities,
        weights: settings.team.weights,
        waitedMs: Math.max(0, this.startedAt - run.hold!.since),
        isRetry: failed.length > 0,
      },
    );
  }

  /** Undefined if the tasks must wait: for room, or for an agent that is away. */
  async hold(): Promise<{ inputs: Addressed[]; counts: MessageCounts } | undefined> {
    const { ledger, settings, bidding, isSettled } = this.context;
    const { auction } = this;
    const able = auction.candidates.filter((bidder) => auction.roomOf(bidder) > 0);
    if (this.capable.length > 0 ? able.length === 0 : !isSettled) return undefined;
    const { maxCandidates, maxRoundTasks } = settings.team;
    const invited = this.withQuietOne(auction.shortlist(this.fitOf(this.oldest, this.run), maxCandidates));
    const room = invited.reduce((sum, bidder) => sum + auction.roomOf(bidder), 0) || maxRoundTasks;
    const tasks = (await offeredFlows(ledger.db, this.kind, Math.min(room, maxRoundTasks))).flatMap((snapshot) =>
      offeredRuns(snapshot.flow, this.kind)
        .slice(0, 1)
        .map((run) => ({ ...snapshot, run })),
    );
    if (tasks.length === 0) return undefined;
    const { round, replies, unreached } = await bidding.gather(
      invited.map(({ member }) => member),
      ({ agent, hasBidHook }) => ({
        needsTools: (this.run.whenToolDown ?? 'hold') === 'hold',
        tasks: hasBidHook && tasks.map((task) => this.invitationTo(agent, task)),
      }),
    );
    const heard = invited.filter(({ agent }) => replies.get(agent) !== 'away');
    const inputs = tasks.flatMap((task, index) => {
      const fit = this.fitOf(task.flow, task.run);
      const bids = heard.map((bidder) =>
        bidOf(bidder.agent, replies.get(bidder.agent), index, auction.score(bidder, fit)),
      );
      return this.decide(task, heard, bids, fit, { round, tasks: tasks.length }, unreached);
    });
    const counts = {
      rounds: 1,
      offers: inputs.length,
      awards: inputs.filter(({ input }) => input.kind === 'decided' && input.decision.award).length,
      invitations: invited.length,
      replies: bidding.uncounted,
      ifUnmerged: inputs.length * invited.length,
      ifUncapped: inputs.length * new Set([...able, ...invited]).size,
      ifBroadcast: inputs.length * this.present.length,
    };
    bidding.uncounted = 0;
    return { inputs, counts };
  }

  private decide(
    task: Task,
    heard: Bidder[],
    allBids: Bid[],
    fit: Fit,
    round: { round: string; tasks: number },
    unreached: ReadonlySet<string>,
  ): Addressed[] {
    const { need, count, passed = [] } = task.run.offer;
    const accepting = heard.filter((_bidder, index) => allBids[index]!.answer === 'accepted');
    const award = this.auction.award(accepting, fit);
    // The loss of a host or a message must not use up the task's attempts.
    const bids = award ? allBids : allBids.filter(({ agent }) => !unreached.has(agent));
    if (award) this.context.awards.push({ agent: award.agent, capability: need.capabilities[0]!, count: 1 });
    // Nobody turned it down, so it stays on offer as it is.
    else if (accepting.length === bids.length && this.capable.length > 0) return [];
    const isOut = ({ agent }: Member): boolean =>
      bids.find((bid) => bid.agent === agent)?.answer !== 'accepted' &&
      (passed.includes(agent) || bids.some((bid) => bid.agent === agent));
    const decision = { ...round, startedAt: this.startedAt, bids, award };
    const run = task.flow.runs.indexOf(task.run);
    return [
      {
        id: task.flow.id,
        input: { kind: 'decided', run, offer: count + 1, decision, isLast: this.present.every(isOut) },
      },
    ];
  }

  /** A quiet bidder that is due to be asked again takes a free seat, or else the last. */
  private withQuietOne(shortlist: Bidder[]): Bidder[] {
    const { bidding, settings } = this.context;
    const { maxCandidates } = settings.team;
    const quiet = this.bidders.find(
      (bidder) => !this.auction.candidates.includes(bidder) && bidding.isDueAgain(bidder.member),
    );
    return quiet ? [...shortlist.slice(0, maxCandidates - 1), quiet] : shortlist;
  }

  private fitOf({ event }: Flow, { offer: { need } }: OfferedRun): Fit {
    const { members, standings, stateOf } = this.context;
    const fits = new Map(
      this.bidders.map(({ agent, member }) => [
        agent,
        {
          match: matchOf(member, need, event.eventType, standings.weakest(agent, need.capabilities)),
          resources: availabilityOf(member, need, members, stateOf),
        },
      ]),
    );
    return (agent) => fits.get(agent)!;
  }

  private invitationTo(agent: string, { flow, payload, run }: Task): InvitedTask {
    // No dispatch has epoch 0, so the proxy fences any write under this grant.
    const grant = this.context.ledger.keys.signer.seal({ ...grantFor(flow, flow.runs.indexOf(run)), agent, epoch: 0 });
    return { event: flow.event, payload, need: run.offer.need, attempt: run.attempts + 1, grant };
  }
}
