import { testAwards } from './awards.js';
import { testKill } from './kill.js';
import { Team } from './team.js';

describe('a team on Kafka, with two routers', () => {
  const team = new Team('kafka');
  testAwards(team);
  testKill(team);
});
