from odps.udf import annotate


@annotate("bigint->bigint")
class Twice:
    def evaluate(self, n):
        return 2 * n
