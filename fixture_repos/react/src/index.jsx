import * as React from "react";

/** A number in a bubble. Anything above `max` shows as, say, "99+". */
export function Badge({ count, max = 99 }) {
  return <span className="badge">{count > max ? `${max}+` : count}</span>;
}

/** The link to the cart, with a badge once it holds something. */
export function CartLink({ count }) {
  return (
    <a href="/cart">
      Cart
      {count && <Badge count={count} />}
    </a>
  );
}
