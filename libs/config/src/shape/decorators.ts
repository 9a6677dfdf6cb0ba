import 'reflect-metadata';
import { Type } from 'class-transformer';
import {
  IsArray,
  IsInt,
  IsObject,
  isObject,
  IsString,
  Length,
  Max,
  Min,
  ValidateBy,
  ValidateNested,
} from 'class-validator';

/** A class whose decorators describe an object in a config file. */
export type Shape = new () => object;

/** The longest delay that a timer can hold. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
export const YEAR_SEC = 366 * 86_400;

const all =
  (...decorators: PropertyDecorator[]): PropertyDecorator =>
  (target, key) =>
    decorators.forEach((decorate) => decorate(target, key));

export const Whole = (min: number, max: number): PropertyDecorator => all(IsInt(), Min(min), Max(max));

export const Text = (maxLength: number): PropertyDecorator => all(IsString(), Length(1, maxLength));

export const ObjectOf = (shape: Shape): PropertyDecorator =>
  all(
    IsObject(),
    ValidateNested(),
    Type(() => shape),
  );

export const ListOf = (shape: Shape): PropertyDecorator =>
  all(
    IsArray(),
    ValidateNested({ each: true }),
    Type(() => shape),
  );

/** An object whose keys the user chooses. */
export const RecordOf = (shape: Shape, keys: RegExp): PropertyDecorator =>
  ValidateBy({ name: 'recordOf', constraints: [shape, keys], validator: { validate: isObject } });
