from django.contrib.auth.views import LogoutView, PasswordChangeView
from django.urls import path, reverse_lazy
from django.views.generic import TemplateView

from accounts import profile_views, views
from accounts.forms import ChangePasswordForm

change_password = PasswordChangeView.as_view(
    form_class=ChangePasswordForm,
    template_name="accounts/set_password.html",
    success_url=reverse_lazy("profile"),
)

urlpatterns = [
    path("sign-up/", views.sign_up, name="sign-up"),
    path("log-in/", views.LogIn.as_view(), name="log-in"),
    path("log-out/", LogoutView.as_view(), name="log-out"),
    path("first-admin/<str:token>/", views.create_first_admin, name="first-admin"),
    path("password/", change_password, name="change-password"),
    path("reset/", views.AskForReset.as_view(), name="reset"),
    path("reset/sent/", TemplateView.as_view(template_name="accounts/reset_sent.html"), name="reset-sent"),
    path("reset/<uidb64>/<token>/", views.SetPassword.as_view(), name="password_reset_confirm"),
    path("me/", profile_views.profile, name="profile"),
    path("me/data.json", profile_views.download, name="my-data"),
    path("me/delete/", profile_views.delete, name="delete-me"),
    path("deleted/", TemplateView.as_view(template_name="accounts/deleted.html"), name="deleted"),
]
