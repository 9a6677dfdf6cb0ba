import { Controller, Module } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import type { Delivery } from '#bus';
import { Host, type HostedAgent } from '#host';
import { BusServer, providing, startConsumer, type Platform, type Tier } from '#platform';

@Controller()
class TasksController {
  constructor(private readonly host: Host) {}

  @EventPattern('tasks')
  tasks(deliveries: Delivery[]): void {
    this.host.take(deliveries);
  }
}

@Module({ controllers: [TasksController] })
class ExecutorHostModule {}

export async function startExecutorHost(platform: Platform, agents: readonly HostedAgent[]): Promise<Tier> {
  const host = new Host(platform, agents);
  const server = new BusServer(platform, {
    group: 'executor-host',
    topics: { tasks: host.topics },
    maxPending: host.maxPending,
  });
  const app = await startConsumer(providing(ExecutorHostModule, [host]), server);
  const { subscription } = server;
  return {
    get ready() {
      return subscription?.ready ?? true;
    },
    get alive() {
      return subscription?.alive ?? true;
    },
    async stop(hurry) {
      subscription?.pause();
      await host.drain(hurry, () => server.close());
      await app.close();
    },
  };
}
