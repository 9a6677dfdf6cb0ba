import type { JSX } from 'preact';
import { reloadAll } from '../api/load.js';
import { withFields } from './action.js';
import { go, type Place } from './place.js';

/** By parameter: the label of a text field, a choice, or a day. */
export type Fields = Record<string, string | { label: string; options?: readonly string[]; type?: 'date' }>;

/** The API refuses a parameter that it does not know, so only those of the fields are passed on. */
export const filterIn = (params: Place['params'], fields: Fields): Place['params'] =>
  Object.fromEntries(Object.keys(fields).map((name) => [name, params[name]]));

/** A form whose fields are parameters of the page's link. */
export function Filters({ page, params, fields }: Place & { fields: Fields }): JSX.Element {
  return (
    <form
      class="filters"
      onSubmit={withFields((chosen) => {
        go(page, { ...params, ...chosen });
        reloadAll();
      })}
    >
      {Object.entries(fields).map(([name, field]) => {
        const { label, options, type } = typeof field === 'string' ? { label: field } : field;
        return (
          <label key={`${name} ${params[name]}`}>
            {label}
            {options ? (
              <select name={name}>
                <option value="">any</option>
                {options.map((option) => (
                  <option selected={option === params[name]}>{option}</option>
                ))}
              </select>
            ) : (
              <input
                name={name}
                {...(type ? { type } : { type: 'text' as const })}
                defaultValue={params[name]}
                autocomplete="off"
              />
            )}
          </label>
        );
      })}
      <button>Filter</button>
    </form>
  );
}
