import type { VNode } from 'preact';
import type { TableDescription, ColumnDescription } from '../../server/table-description.ts';
import { Panel } from '../controls.tsx';

export function Columns({ table }: { table: TableDescription }): VNode {
  function rowsOf(
    { name, type, nullable, role, symbols, fields, comment }: ColumnDescription,
    depth: number,
  ): VNode[] {
    const when = role === 'block' ? table.blocks.find((block) => block.name === name)!.when : [];
    return [
      <tr>
        <th scope="row" style={{ paddingLeft: `${12 + 20 * depth}px` }}>
          {name}
        </th>
        <td class="muted">
          {role === 'block' || role === 'discriminator' ? role : fields ? 'STRUCT' : type}
          {!nullable && ' NOT NULL'}
        </td>
        <td class="prose">
          {symbols && (
            <div class="symbols">
              {symbols.map((symbol) => (
                <span class="tag">{symbol}</span>
              ))}
            </div>
          )}
          {when.map((each) => (
            <span class="tag">
              when {each.discriminator} = {each.symbols.join(' or ')}
            </span>
          ))}
          {comment}
        </td>
      </tr>,
      ...(fields ?? []).flatMap((field) => rowsOf(field, depth + 1)),
    ];
  }
  return (
    <Panel title="Columns">
      <div class="grid">
        <table>
          <tbody>{table.columns.flatMap((column) => rowsOf(column, 0))}</tbody>
        </table>
      </div>
    </Panel>
  );
}
