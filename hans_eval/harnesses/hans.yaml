task: hans
custom_dataset: !function hans_eval.harnesses.lm_eval_task.load
validation_split: validation
fewshot_split: train
output_type: multiple_choice
doc_to_text: !function hans_eval.harnesses.lm_eval_task.question
doc_to_target: !function hans_eval.harnesses.lm_eval_task.target
# Each answer's spellings are summed, as in `hans-eval run`.
doc_to_choice: ["yes", "Yes", "no", "No"]
process_results: !function hans_eval.harnesses.lm_eval_task.process_results
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - metric: lexical_overlap_entailment
    aggregation: !function hans_eval.harnesses.lm_eval_task.mean_of_present
    higher_is_better: true
  - metric: lexical_overlap_non_entailment
    aggregation: !function hans_eval.harnesses.lm_eval_task.mean_of_present
    higher_is_better: true
  - metric: subsequence_entailment
    aggregation: !function hans_eval.harnesses.lm_eval_task.mean_of_present
    higher_is_better: true
  - metric: subsequence_non_entailment
    aggregation: !function hans_eval.harnesses.lm_eval_task.mean_of_present
    higher_is_better: true
  - metric: constituent_entailment
    aggregation: !function hans_eval.harnesses.lm_eval_task.mean_of_present
    higher_is_better: true
  - metric: constituent_non_entailment
    aggregation: !function hans_eval.harnesses.lm_eval_task.mean_of_present
    higher_is_better: true
metadata:
  version: 1.0
