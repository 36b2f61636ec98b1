/** exceeds(quantity, maximum): Whether a sum of quantities is over a limit by more than its rounding error.
*/
CREATE MACRO exceeds(quantity, maximum) AS quantity > maximum + 1e-6;
