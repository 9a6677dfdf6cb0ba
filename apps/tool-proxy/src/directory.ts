import { Injectable } from '@nestjs/common';
import { IsBoolean, IsNumber, IsOptional, Max, Min } from 'class-validator';
import type { Answered } from '#calls';
import { formatPath, shapeFindings, Text, type Shape } from '#config';
import { permanent } from '#events';
import type { Grant } from '#flows';
import type { JsonText } from '#json';
import { changeStandings, findRecord, Ledger, markRated, readCards, readClock } from '#ledger';
import { Platform } from '#platform';
import { untilAvailable } from '#support';
import { withRating, type DirectoryQuery, type Standings } from '#team';
import { failure } from './incoming.js';

class Query implements DirectoryQuery {
  @IsOptional() @Text(512) agent?: string;
  @IsOptional() @Text(512) role?: string;
  @IsOptional() @Text(512) capability?: string;
  @IsOptional() @Text(512) resource?: string;
  @IsOptional() @IsBoolean() hasRoom?: boolean;
}

class Rating {
  @Text(64) taskId!: string;
  @IsNumber() @Min(0) @Max(1) score!: number;
}

const invalid = (field: string, message: string): Answered =>
  failure(permanent('INVALID_ARGUMENTS', `${field}: ${message}`, { stage: 'validate', field }));

/** Serves `ctx.directory` from the ledger, which hosts cannot reach. */
@Injectable()
export class Directory {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  find(body: JsonText): Promise<Answered> {
    return this.serve(Query, body, async (query) => {
      const cards = await readCards(this.ledger, this.platform.settings, query);
      return { reply: { kind: 'done' }, body: JSON.stringify(cards) };
    });
  }

  /** Only the run that delegated a task may rate the agent that ended it, and its first rating stands. */
  rate(grant: Grant, body: JsonText): Promise<Answered> {
    return this.serve(Rating, body, ({ taskId, score }) =>
      this.ledger.db.transaction(async (sql): Promise<Answered> => {
        const { id, lineage, runs } = (await findRecord(sql, taskId))?.flow ?? {};
        const { agent, offer } = runs?.[0] ?? {};
        const isOwn = lineage?.ancestors.at(-1) === grant.id && lineage.spawn?.run === grant.run && grant.epoch > 0;
        if (!id || !isOwn || !agent || agent === grant.agent || !offer?.award?.ended)
          return invalid('taskId', 'must be that of a task which this run delegated and a peer has ended');
        if (await markRated(sql, { id, run: 0, offer: offer.count })) {
          const changes = offer.need.capabilities.map((capability) => ({
            agent,
            capability,
            apply: (standings: Standings) => standings.change(agent, capability, (was) => withRating(was, score)),
          }));
          await changeStandings(sql, changes, await readClock(sql), this.platform.settings.team.halfLifeSec);
        }
        return { reply: { kind: 'done' }, body: 'null' };
      }),
    );
  }

  private async serve<T extends object>(
    shape: Shape & (new () => T),
    body: JsonText,
    work: (given: T) => Promise<Answered>,
  ): Promise<Answered> {
    const given = JSON.parse(body) as T;
    const [finding] = shapeFindings(shape, given);
    if (finding) return invalid(formatPath(finding.path) || 'query', finding.message);
    return untilAvailable('reach the directory', () => work(given), this.platform.closing);
  }
}
