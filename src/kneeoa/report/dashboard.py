"""The W&B workspace, with a section for each study."""

import os

os.environ["WANDB_ERROR_REPORTING"] = "false"

import wandb_workspaces.reports.v2 as panels
import wandb_workspaces.workspaces as workspaces

from kneeoa.report.page import NETWORKS, STUDIES

# For each study: its headline metrics, its main table, and the stages that train it.
PANELS = {
    "tkr": (["dl_tl_mt.auc", "dl_kl_mt.auc", "kl_score.auc"], "table3", "tkr_train"),
    "t2": (
        ["dice.medial_femoral", "dice.medial_tibial", "incidence_24.auc_gain"],
        "table4",
        "t2_segment",
    ),
    "shape": (
        ["external.fusion.auc", "test.fusion.auc", "val.fusion.auc"],
        "models",
        "shape_train",
    ),
    "phenotype": (
        [
            f"{name}.{model}.auc"
            for name in ("cartilage_meniscus", "subchondral_bone")
            for model in ("unadapted", "adapted")
        ],
        "models",
        "phenotype_train",
    ),
    "pain": (
        ["moaks.macro_auc", "network_features.macro_auc", "no_skill.macro_auc"],
        "models",
        "pain_train",
    ),
    "survival": (["image.c_index", "kl.c_index"], "discrimination", None),
    "grader": (["test.kappa_quadratic", "val.kappa_quadratic"], "grading", "prognosis|grader"),
}
WITHOUT_ROC = ("t2", "survival")


def dashboard(entity: str, project: str) -> workspaces.Workspace:
    sections = []
    for study, (metrics, table, stage) in PANELS.items():
        shown = [
            panels.BarPlot(
                title="Headline figures", metrics=[f"{study}/{name}" for name in metrics]
            ),
            panels.WeavePanelSummaryTable(table_name=f"{study}/{table}"),
        ]
        if study not in WITHOUT_ROC:
            curve = f"{study}/curve_roc_main"
            shown.append(
                panels.LinePlot(
                    title="ROC", x=f"{curve}/false_positive_rate", y=[f"{curve}/sensitivity"]
                )
            )
        if stage:
            losses = f"(live/)?({stage})/.*/validation_loss"
            shown.append(panels.LinePlot(title="Validation loss", x="epoch", metric_regex=losses))
        sections.append(
            workspaces.Section(name=(STUDIES | NETWORKS)[study], panels=shown, is_open=True)
        )
    return workspaces.Workspace(entity=entity, project=project, name="kneeoa", sections=sections)
