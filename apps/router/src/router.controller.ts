import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import type { Delivery } from '#bus';
import { Admission } from './admission.js';
import { Archiver } from './archiver.js';
import { Carrier } from './carrier.js';
import { Leases } from './leases.js';
import { Transitions } from './parked/transitions.js';

@Controller()
export class RouterController {
  private batches = 0;

  constructor(
    private readonly admission: Admission,
    private readonly carrier: Carrier,
    private readonly transitions: Transitions,
    private readonly archiver: Archiver,
    private readonly leases: Leases,
  ) {}

  get idle(): boolean {
    return this.batches === 0;
  }

  @EventPattern('events')
  events(deliveries: Delivery[]): Promise<void> {
    return this.counted(this.admission.admit(deliveries));
  }

  @EventPattern('outcomes')
  outcomes(deliveries: Delivery[]): Promise<void> {
    return this.counted(this.carrier.takeOutcomes(deliveries));
  }

  @EventPattern('parked')
  parked(deliveries: Delivery[]): Promise<void> {
    return this.counted(this.transitions.takeInputs(deliveries));
  }

  @EventPattern('history')
  history(deliveries: Delivery[]): Promise<void> {
    return this.counted(this.archiver.takeSpilled(deliveries));
  }

  @EventPattern('beats')
  beats(deliveries: Delivery[]): Promise<void> {
    return this.leases.takeBeats(deliveries);
  }

  private counted(batch: Promise<void>): Promise<void> {
    this.batches++;
    return batch.finally(() => this.batches--);
  }
}
