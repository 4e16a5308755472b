from rag_eval_pipeline.cli.app import app

app(prog_name="rag-eval")
